import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathsOf, type Change } from '../git/change.js';
import type { Iteration } from '../work/iteration.js';
import type { Diff } from './prompts/sections.js';

const LARGEST_INLINE_DIFF = 40_000;

/** A change as a prompt shows it. */
export async function diffOf(iteration: Iteration, given: Change): Promise<Diff> {
  const { lane } = iteration;
  const change = await lane.copy.withRewording(given);
  if (change.files.length === 0) return { text: '' };
  const file = diffFile(iteration);
  mkdirSync(iteration.job.folder.scratch, { recursive: true });
  await lane.copy.writePatch(change, file);
  if (statSync(file).size > LARGEST_INLINE_DIFF) return { file, paths: pathsOf(change.files) };
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return { text };
}

/** The same for all since the phase began: its accepted progress, and the attempt. */
export async function phaseDiffOf(iteration: Iteration, attempt: Change): Promise<Diff> {
  const { lane, assignment } = iteration;
  return diffOf(iteration, await lane.copy.changeOfPhase(assignment.ref.key, attempt));
}

/** Holds a diff that is too large for a prompt. */
export function diffFile({ job, record }: Iteration): string {
  return join(job.folder.scratch, `${record.iteration}.diff`);
}
