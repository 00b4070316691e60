import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { Halt } from '../errors.js';
import type { Outcome } from '../events.js';
import { readCheckpoint, writeCheckpoint } from '../record/local/checkpoint.js';
import type { RunRequest } from '../session/request.js';
import type { Tally } from '../session/tally.js';
import type { Lane } from '../trees/lane.js';
import type { Job } from '../workspace/job.js';

type Saved = { counters: Partial<Tally> & { carried?: string }; outcome?: Outcome };

/** The run that `resumeFrom` names, with any new options over its own. Any other request is as it was. */
export function resumed(asked: RunRequest): { request: RunRequest; saved?: Saved } {
  if (asked.resumeFrom === undefined) return { request: asked };
  const path = resolve(asked.cwd ?? '.', asked.resumeFrom);
  const { prompt, cwd, target, options, ...saved } = readCheckpoint(path);
  if (saved.outcome === 'done')
    throw new Halt({ outcome: 'nothing-to-do', message: `The run saved in ${path} was finished.` });
  const { agent, agentCommand, acpCommand, ...rest } = options;
  const hasNewAgent = asked.options?.agent ?? asked.options?.agentCommand ?? asked.options?.acpCommand;
  const merged = { ...(hasNewAgent ? rest : options), ...asked.options, checkpointFile: path, workingDir: cwd };
  return { request: { ...asked, prompt, target, options: merged }, saved };
}

/** A run writes over its checkpoint file, so that must not be a file of the user's. */
export function refuseForeignCheckpoint({ settings: { checkpointFile }, workspace }: Job): void {
  const path = checkpointFile && resolve(workspace.cwd, checkpointFile);
  if (path && existsSync(path)) readCheckpoint(path);
}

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
