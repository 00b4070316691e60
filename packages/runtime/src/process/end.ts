import { setTimeout as sleep } from 'node:timers/promises';
import { system } from '../system/current.js';
import type { ProcessInfo } from '../system/system.js';

/**
 * Inherited by all that a child starts. Each child appends a segment, so a tag also finds those below it.
 * The Nx daemon rebuilds its graph whenever a variable changes, unless the name has a prefix such as this one.
 */
export const TAG_VARIABLE = 'AGENT_RALPH_TAG';

interface ProcessFamily {
  tag?: string;
  /** The process that Ralph started, which leads a process group. */
  leader?: number;
  leaderRuns?: boolean;
}

const GRACE_MS = 2000;
const GIVE_UP_MS = 6000;

/** Ends a family of processes by their ids: first asking, then by force. */
export async function endProcesses(family: ProcessFamily): Promise<void> {
  if (system.endTree) {
    // Once the leader is gone, its id may belong to a stranger.
    const { leader, leaderRuns } = family;
    if (leader !== undefined && leaderRuns && !(await system.endTree(leader))) send(leader, 'SIGKILL');
    return;
  }

  const began = Date.now();
  const asked = new Set<number>();
  // What this process started is younger than it. What a killed run left behind is not.
  const elder = family.leader === undefined ? undefined : process.pid;
  for (let pause = 5; Date.now() - began < GIVE_UP_MS; pause = Math.min(pause * 2, 100)) {
    const processes = await system.listProcesses(TAG_VARIABLE, elder);
    const pids = processes ? membersOf(family, processes, asked) : wholeGroup(family);
    if (pids.length === 0) return;
    const force = Date.now() - began > GRACE_MS;
    for (const pid of pids) {
      if (force || !asked.has(pid)) send(pid, force ? 'SIGKILL' : 'SIGTERM');
      asked.add(pid);
    }
    await sleep(pause);
  }
}

/** Those with the tag or in the leader's group, and their descendants. The Nx daemon serves others too, and stays. */
function membersOf({ tag, leader }: ProcessFamily, processes: ProcessInfo[], known: Set<number>): number[] {
  const withDescendants = (roots: ProcessInfo[]): Set<number> => {
    const pids = new Set(roots.map(({ pid }) => pid));
    for (const parent of pids) {
      for (const { pid, ppid } of processes) if (ppid === parent) pids.add(pid);
    }
    return pids;
  };
  const members = withDescendants(
    processes.filter(
      (each) => each.group === leader || (tag !== undefined && each.tag?.startsWith(tag)) || known.has(each.pid),
    ),
  );
  const spared = withDescendants(processes.filter((each) => members.has(each.pid) && isNxDaemon(each)));
  return [...members].filter((pid) => !spared.has(pid) && pid !== process.pid);
}

function isNxDaemon(candidate: ProcessInfo): boolean {
  return /^\S+ \S.*\/nx\/(dist\/)?src\/daemon\/server\/start\.js/.test(candidate.command());
}

/** Where processes cannot be listed, the group is all that can be reached. */
function wholeGroup({ leader }: ProcessFamily): number[] {
  return leader !== undefined && send(-leader, 0) ? [-leader] : [];
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
