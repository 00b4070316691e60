import { spawnSync } from 'node:child_process';
import { errorCode } from '../errors.js';
import type { System } from './system.js';

/** Begins a birth that a program has told. */
export const ASKED = 'started ';
/** A lock is polled many times a second, and each question starts a program. */
const REMEMBERED_MS = 5000;

/** What a program of the system prints. Undefined where it is missing, fails or prints nothing. */
export function ask(file: string, ...args: string[]): string | undefined {
  try {
    const env = { ...process.env, LC_ALL: 'C', TZ: 'UTC' };
    const { status, stdout } = spawnSync(file, args, { env, encoding: 'utf8', windowsHide: true, maxBuffer: 2 ** 28 });
    return (status === 0 && stdout.trim()) || undefined;
  } catch {
    // Deno throws where it may not run the program.
    return undefined;
  }
}

/** The lives of processes, on a system where only a program can tell when one started. */
export function livesBy(
  askStart: (pid: number) => string | undefined,
  timeOf: (start: string) => number,
): Pick<System, 'birthOf' | 'isAlive' | 'ageOf'> {
  const births = new Map<number, { birth: string | undefined; at: number }>();
  const birthOf = (pid: number): string | undefined => {
    const known = births.get(pid);
    if (known && (pid === process.pid || Date.now() - known.at < REMEMBERED_MS)) return known.birth;
    const start = askStart(pid);
    const birth = start && ASKED + start;
    births.set(pid, { birth, at: Date.now() });
    return birth;
  };
  return {
    birthOf,
    isAlive(pid, birth) {
      try {
        process.kill(pid, 0);
      } catch (error) {
        if (errorCode(error) === 'ESRCH') return false;
      }
      return birth?.startsWith(ASKED) !== true || (birthOf(pid) ?? birth) === birth;
    },
    ageOf(pid) {
      const age = Date.now() - timeOf(birthOf(pid)?.slice(ASKED.length) ?? '');
      return Number.isNaN(age) ? undefined : age;
    },
  };
}
