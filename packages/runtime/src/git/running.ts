import type { ChildProcess } from 'node:child_process';
import { endProcesses, TAG_VARIABLE } from '../process/end.js';
import type { Env } from '../process/start.js';

/** How long one git command may take once its run is stopping. A filter or a hook that waits would hold it for ever. */
const PATIENCE_MS = 15_000;

const running = new Map<ChildProcess, { tag: string; since: number }>();

export function noteRunning(child: ChildProcess, env: Env): void {
  running.set(child, { tag: env[TAG_VARIABLE] ?? '', since: Date.now() });
  const forget = (): void => void running.delete(child);
  child.once('close', forget).once('error', forget);
}

/** Ends those git commands of a run that have kept it from stopping for too long. `stoppingSince` is a time. */
export async function endStuckCommands(tag: string, stoppingSince: number): Promise<void> {
  for (const [child, started] of running) {
    if (!started.tag.startsWith(tag) || Date.now() - Math.max(started.since, stoppingSince) < PATIENCE_MS) continue;
    running.delete(child);
    if (child.pid !== undefined) await endProcesses({ leader: child.pid, leaderRuns: child.exitCode === null });
  }
}
