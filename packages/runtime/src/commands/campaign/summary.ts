import { dirname, join } from 'node:path';
import type { Settings } from '../../options/options.generated.js';
import type { Phase } from '../../plan/plan.js';
import { foldersUp, isInside, relativePath } from '../../text/files.js';
import { count, shellWord } from '../../text/words.js';
import { planProjectName } from '../../checks/nx/plan-project.js';
import { nxCommand } from '../../checks/nx/program.js';
import { homeOf } from '../../workspace/plan-files.js';
import { commandLine } from '../../workspace/program.js';
import { readProjects } from '../../workspace/projects.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { Draft } from './draft.js';

/** What remains of a campaign, the fewest agent calls that it takes, and how to start it. */
export function summaryOf(
  { plan, findings }: Draft,
  {
    workspace,
    settings,
    isNew,
    throughNx,
  }: { workspace: Workspace; settings: Settings; isNew: boolean; throughNx?: boolean },
): string {
  const { cwd, root } = workspace;
  if (!plan) return [...findings, 'Nothing is due, so no plan was written.'].join('\n');
  const open = plan.phases.filter(({ done, optional }) => !done && !optional);
  const path = relativePath(cwd, join(root, plan.path));
  const state = isNew ? `The plan is in ${path}.` : `Nothing new is due, so ${path} stays as it is.`;
  if (open.length === 0) return [...findings, state, 'No project remains.'].join('\n');

  const isUpgrade = open.some(({ migration }) => migration);
  const remaining = `${count(open.length, isUpgrade ? 'migration' : 'project')} ${open.length === 1 ? 'remains' : 'remain'}`;
  const run =
    (throughNx && nxRunOf(join(root, plan.path), workspace)) ||
    commandLine({ from: throughNx ? cwd : '.', cwd }, 'run', '--plan', shellWord(path));
  const room = 2 * open.length > settings.maxIterations && settings.maxIterations > 0;
  const all = `${run}${room ? ` --max-iterations=${2 * open.length}` : ''}`;
  const steps = isUpgrade
    ? ['Install the new packages, and commit what "nx migrate" changed.', `Run the migrations:  ${all}`]
    : [
        `Read ${path} over. What you add under its title holds for every project.`,
        `Do one project, and look at its commit:  ${run} --max-phases=1`,
        `Do the rest:  ${all} --keep-going --concurrency=4`,
      ];
  return [
    ...findings,
    state,
    `${remaining}, which takes ${callsFor(open, settings)}`,
    '',
    'Next:',
    ...steps.map((step, at) => `  ${at + 1}. ${step}`),
  ].join('\n');
}

/** Only a plan outside the projects has a target of its own. */
function nxRunOf(file: string, { nxRoot }: Workspace): string | undefined {
  if (nxRoot === undefined || !isInside(nxRoot, file)) return undefined;
  const around = readProjects(nxRoot, foldersUp(dirname(file), nxRoot));
  if (around.some(({ root }) => root !== nxRoot || root === homeOf(file))) return undefined;
  return `${nxCommand(nxRoot)} run ${planProjectName(relativePath(nxRoot, file))}:ralph`;
}

function callsFor(open: readonly Phase[], { roles }: Settings): string {
  const among = (...some: Settings['roles']): string[] =>
    some.filter((role) => role === 'coder' || roles.includes(role));
  const [each, closing] = [among('coder', 'reviewer'), among('architect', 'deslop')];
  const { length } = open.filter(({ migration, criteria }) => !migration || criteria.length > 0);
  const least = length * each.length + closing.length;
  const parts = [
    length > 0 && `${each.join(', ')} for ${length < open.length ? `the ${length} with a prompt` : 'each'}`,
    closing.length > 0 && `${closing.join(', ')} at the end`,
  ].filter(Boolean);
  const cheaper = least > length ? ` With --roles=coder it takes at least ${length}.` : '';
  return `at least ${count(least, 'agent call')}${parts.length > 0 ? ` (${parts.join('; ')})` : ''}.${cheaper}`;
}
