import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readlinkSync, readSync } from 'node:fs';
import { errorCode } from '../errors.js';

export interface ProcessInfo {
  pid: number;
  ppid: number;
  group: number;
  /** The value of the variable that was asked for. */
  tag?: string;
  command(): string;
  /** Absent where the system won't tell. */
  cwd?(): string;
}

/** The living processes, or undefined where the system won't tell. It may leave out those older than `elder`. */
export async function listProcesses(variable: string, elder?: number): Promise<ProcessInfo[] | undefined> {
  return hasProc() ? listFromProc(variable, elder) : listFromPs(variable);
}

/** Tells a process from a later one with the same id. Undefined where the system won't tell. */
export function birthOf(pid: number): string | undefined {
  return hasProc() ? statOf(pid)?.birth : askBirth(pid);
}

export function isAlive(pid: number, birth?: string): boolean {
  if (hasProc()) {
    const stat = statOf(pid);
    return stat !== undefined && (birth === undefined || birth.startsWith(ASKED) || stat.birth === birth);
  }
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (errorCode(error) === 'ESRCH') return false;
  }
  // Under Deno, a process on Linux may lack /proc while the one that noted the birth had it.
  return birth?.startsWith(ASKED) !== true || (askBirth(pid) ?? birth) === birth;
}

const ASKED = 'started ';
/** A lock is polled many times a second, and each question starts a program. */
const REMEMBERED_MS = 5000;
const births = new Map<number, { birth: string | undefined; at: number }>();

function askBirth(pid: number): string | undefined {
  const known = births.get(pid);
  if (known && (pid === process.pid || Date.now() - known.at < REMEMBERED_MS)) return known.birth;
  const [file, ...args] =
    process.platform === 'win32'
      ? ['powershell', '-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`]
      : ['ps', '-o', 'lstart=', '-p', String(pid)];
  const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
  const { status, stdout } = spawnSync(file, args, { env, encoding: 'utf8', windowsHide: true });
  const birth = status === 0 && stdout.trim() !== '' ? ASKED + stdout.trim() : undefined;
  births.set(pid, { birth, at: Date.now() });
  return birth;
}

let procIsReadable: boolean | undefined;

/** macOS has no /proc, and Deno opens it only with every permission. */
function hasProc(): boolean {
  return (procIsReadable ??= process.platform === 'linux' && readProc(process.pid, 'stat') !== '');
}

function listFromProc(variable: string, elder?: number): ProcessInfo[] {
  const since = elder === undefined ? 0 : Number(birthOf(elder));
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

const statBuffer = Buffer.alloc(1024);

/** It is read for every process on the machine after every child, so it spares the extra calls of readFileSync. */
function readStat(pid: number): string {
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

function cwdOf(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '/';
  }
}

async function listFromPs(variable: string): Promise<ProcessInfo[] | undefined> {
  const { execa } = await import('execa');
  const withEnvironment = process.platform === 'darwin' ? '-axEww' : 'axeww';
  const ps = execa('ps', [withEnvironment, '-o', 'pid=,ppid=,pgid=,stat=,command='], { reject: false });
  const { stdout, failed } = await ps;
  if (failed) return undefined;
  const pattern = new RegExp(` ${variable}=(\\S*)`);
  return stdout.split('\n').flatMap((line) => {
    const [, pid, ppid, group, command = ''] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)/.exec(line) ?? [];
    if (pid === undefined) return [];
    const tag = pattern.exec(command)?.[1];
    return [{ pid: Number(pid), ppid: Number(ppid), group: Number(group), tag, command: () => command }];
  });
}
