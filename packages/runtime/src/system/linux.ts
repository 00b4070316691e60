import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { uptime } from 'node:os';
import { ASKED } from './asking.js';
import { MACOS } from './macos.js';
import type { ProcessInfo, System } from './system.js';

/** Linux counts a process's birth in hundredths of a second since the machine started. */
const TICKS = 100;

/** It differs from macOS in that /proc tells of processes, with no program to start. */
export const LINUX: System = {
  ...MACOS,
  listProcesses: async (variable, elder) => (hasProc() ? listFromProc(variable, elder) : MACOS.listProcesses(variable)),
  birthOf: (pid) => (hasProc() ? statOf(pid)?.birth : MACOS.birthOf(pid)),
  isAlive(pid, birth) {
    if (!hasProc()) return MACOS.isAlive(pid, birth);
    const stat = statOf(pid);
    return stat !== undefined && (birth === undefined || birth.startsWith(ASKED) || stat.birth === birth);
  },
  ageOf(pid) {
    if (!hasProc()) return MACOS.ageOf(pid);
    const stat = statOf(pid);
    return stat && (uptime() - Number(stat.birth) / TICKS) * 1000;
  },
};

/** Deno opens /proc only with every permission. */
function hasProc(): boolean {
  return readStat(process.pid) !== '';
}

function listFromProc(variable: string, elder?: number): ProcessInfo[] {
  const since = elder === undefined ? 0 : Number(statOf(elder)?.birth);
  const pattern = new RegExp(`(?:^|\0)${variable}=([^\0]*)`);
  return readdirSync('/proc').flatMap((name) => {
    const pid = Number(name);
    const stat = Number.isInteger(pid) ? statOf(pid) : undefined;
    if (!stat || Number(stat.birth) < since) return [];
    const tag = pattern.exec(readProc(pid, 'environ'))?.[1];
    const command = (): string => readProc(pid, 'cmdline').replaceAll('\0', ' ');
    return [{ pid, ppid: stat.ppid, group: stat.group, tag, command, cwd: () => cwdOf(pid) }];
  });
}

function statOf(pid: number): { ppid: number; group: number; birth?: string } | undefined {
  const stat = readStat(pid);
  // The program's name stands in brackets, and may hold spaces and brackets itself.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ', 20);
  if (stat === '' || fields[0] === 'Z' || fields[0] === 'X') return undefined;
  return { ppid: Number(fields[1]), group: Number(fields[2]), birth: fields[19] };
}

/** It is read for every process on the machine after every child, so it spares the extra calls of readFileSync. */
function readStat(pid: number): string {
  const statBuffer = Buffer.allocUnsafe(1024);
  let file: number | undefined;
  try {
    file = openSync(`/proc/${pid}/stat`, 'r');
    return statBuffer.toString('latin1', 0, readSync(file, statBuffer));
  } catch {
    return '';
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function readProc(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function cwdOf(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined;
  }
}
