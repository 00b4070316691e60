import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathsOf, type Change } from '../git/change.js';
import { writePatch } from '../git/patch.js';
import { changeOfPhase, withRewording } from '../trees/history.js';
import type { Iteration } from '../work/iteration.js';
import type { Diff } from './prompts/sections.js';

const LARGEST_INLINE_DIFF = 40_000;

/** A change as a prompt shows it. */
export async function diffOf(iteration: Iteration, given: Change): Promise<Diff> {
  const { lane } = iteration;
  const change = await withRewording(lane, given);
  if (change.files.length === 0) return { text: '' };
  const file = diffFile(iteration);
  mkdirSync(iteration.job.folder.scratch, { recursive: true });
  if (lane.copy.repo) await writePatch(lane.copy.repo, change, { file, leftOut: lane.copy.store.paths });
  if (statSync(file).size > LARGEST_INLINE_DIFF) return { file, paths: pathsOf(change.files) };
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return { text };
}

/** The same for all since the phase began: its accepted progress, and the attempt. */
export async function phaseDiffOf(iteration: Iteration, attempt: Change): Promise<Diff> {
  const { lane, assignment } = iteration;
  return diffOf(iteration, await changeOfPhase(lane, assignment.ref.key, attempt));
}

/** Holds a diff that is too large for a prompt. */
export function diffFile({ job, record }: Iteration): string {
  return join(job.folder.scratch, `${record.iteration}.diff`);
}
