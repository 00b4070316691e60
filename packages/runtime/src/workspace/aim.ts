import { planHome } from '../plan/find.js';
import { relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import type { Job } from './job.js';
import { everyLoop } from './loops.js';
import { unlessRefused } from '../errors.js';

type Place = Pick<Job, 'workspace' | 'plan'>;

/** Aims a run at the job's plan. Its folder's usual plan needs no name. */
export function runAim({ workspace, plan }: Place): string[] {
  if (plan === undefined) return [];
  const path = relativePath(workspace.cwd, plan);
  return planHome(path) === '.' ? [] : planFlag(path);
}

/** The same for a command such as `resume`, which is otherwise for every plan in its folder and below. */
export function steeringAim({ workspace, plan }: Place): string[] {
  if (plan === undefined) return [];
  const own = relativePath(workspace.root, plan);
  const isAlone = unlessRefused(() => everyLoop(workspace))?.every((loop) => loop.plan === own);
  return isAlone ? runAim({ workspace, plan }) : planFlag(relativePath(workspace.cwd, plan));
}

/** Such a command, as a remedy quotes it. */
export function quotedCommand(place: Place, command: string): string {
  return `"${['ralph', command, ...steeringAim(place)].join(' ')}"`;
}

export function planFlag(path: string): string[] {
  return ['--plan', shellWord(path)];
}
