/** The command lines that messages tell a person to type. */
import { realpathSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { has, packageManagerOf } from '../checks/manifest.js';
import { asRalphError, unlessRefused } from '../errors.js';
import { planHome } from '../plan/find.js';
import { isClosed } from '../record/progress.js';
import { PlanStore } from '../record/store.js';
import { foldersUp, relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import type { Job } from './job.js';
import { everyLoop } from './workspace.js';

type Place = Pick<Job, 'workspace' | 'plan'>;

/** None of these can fetch a package: the registry's `ralph` is not ours. */
const LOCAL = { npm: 'npx --no-install ralph', pnpm: 'pnpm exec ralph', yarn: 'yarn ralph', bun: 'bun run ralph' };

/** How a person starts the program here. As a workspace's dependency, it is not on their shell's PATH. */
export function ralphCommand(folder: string): string {
  const home = foldersUp(folder).find((each) => has(each, 'node_modules/.bin/ralph'));
  return home === undefined ? 'ralph' : LOCAL[packageManagerOf(home)];
}

/** A command that works in `cwd`, for a person whose shell is in `from`. `words` are quoted already. */
export function commandLine(place: { from?: string; cwd: string }, command: string, ...words: string[]): string {
  const here = realpathSync(place.from ?? '.');
  const folder = relativePath(here, realpathSync(place.cwd));
  return [ralphCommand(here), command, ...(folder ? ['--working-dir', shellWord(folder)] : []), ...words].join(' ');
}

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

/** The command, for `cwd`, that makes room for a new plan where `file` holds a closed one. Undefined for any other. */
export function finishCommand(file: string, cwd: string): string | undefined {
  try {
    const { state } = new PlanStore(dirname(file), { plan: basename(file), contracts: [], constraints: [] });
    const words = [ralphCommand(cwd), 'finish', ...planFlag(relativePath(cwd, file))];
    return isClosed(state.progress, state.plan) ? words.join(' ') : undefined;
  } catch (error) {
    if (asRalphError(error)) return undefined;
    throw error;
  }
}
