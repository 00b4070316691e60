import { spawn } from 'node:child_process';
import { system } from '../system/current.js';

const INTERRUPTS: readonly (string | null)[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/**
 * Nx interrupts a task from the leaves of its process tree upwards, so a process that keeps starting others is never
 * told, and would take what Nx ended for a failed check or a finished call. This idle child is always a leaf.
 * Returns what ends it.
 */
export function postLookout(onInterrupt: () => void): () => void {
  // Without signals, Ctrl+C reaches every process of the console at once.
  if (system.endTree) return () => {};
  const lookout = spawn('/bin/sh', ['-c', 'read _'], { env: {}, stdio: ['pipe', 'ignore', 'ignore'] });
  lookout.on('exit', (_, signal) => INTERRUPTS.includes(signal) && onInterrupt());
  lookout.unref();
  return () => lookout.stdin.destroy();
}
