import { resolve } from 'node:path';
import type { Outcome } from '../../events.js';
import { writeCheckpoint } from '../../record/local/checkpoint.js';
import type { Lane } from '../../trees/lane.js';

/** Writes the checkpoint, if one is wanted. */
export function saveCheckpoint({ session, job, copy }: Lane, outcome?: Outcome): void {
  const { settings, origins, request, workspace } = job;
  if (settings.checkpointFile === undefined) return;
  const { progress } = copy.store.state;
  const carried = progress.phases.find((phase) => phase.carried !== undefined)?.carried ?? progress.carried;
  // The other options stand in files, and outlive this process.
  const given = Object.entries(origins).filter(([, { source }]) => source === 'flag' || source === 'environment');
  writeCheckpoint(resolve(workspace.cwd, settings.checkpointFile), {
    prompt: request.prompt,
    options: Object.fromEntries(given.map(([name, origin]) => [name, origin.given])),
    cwd: workspace.cwd,
    target: request.target,
    counters: { ...session.tally, carried: carried ?? request.carried },
    outcome,
  });
}
