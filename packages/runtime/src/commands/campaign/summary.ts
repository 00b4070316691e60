import { dirname } from 'node:path';
import type { Settings } from '../../options/options.generated.js';
import { partOf } from '../../plan/origins.js';
import { isOpen, type Phase } from '../../plan/plan.js';
import { foldersUp, isInside, relativePath } from '../../text/files.js';
import { count, shellWord } from '../../text/words.js';
import { planProjectName } from '../../checks/nx/ralph.js';
import { nxCommand } from '../../checks/nx/workspace.js';
import { homeOf, readProjects } from '../../workspace/projects.js';
import { commandLine } from '../../workspace/program.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { Draft } from './text.js';

interface Setting {
  workspace: Workspace;
  settings: Settings;
  file: string;
  isNew: boolean;
  throughNx?: boolean;
}

/** What remains of a campaign, the fewest agent calls that it takes, and how to start it. */
export function summaryOf(
  { plans, findings }: Draft,
  { workspace, settings, file, isNew, throughNx }: Setting,
): string {
  const { cwd } = workspace;
  if (plans.length === 0) return [...findings, 'Nothing is due, so no plan was written.'].join('\n');
  const isSplit = plans.some(partOf);
  const open = plans.flatMap(({ phases }) => phases).filter(isOpen);
  const path = relativePath(cwd, file);
  const state = isNew
    ? `The ${plans.length > 1 ? `${plans.length} plans are` : 'plan is'} in ${path}.`
    : `Nothing new is due, so ${path} stays as it is.`;
  if (open.length === 0) return [...findings, state, 'No project remains.'].join('\n');

  const isUpgrade = open.some(({ migration }) => migration);
  const remaining = `${count(open.length, isUpgrade ? 'migration' : 'project')} ${open.length === 1 ? 'remains' : 'remain'}`;
  const run =
    (throughNx && !isSplit && nxRunOf(file, workspace)) ||
    commandLine({ from: throughNx ? cwd : '.', cwd }, 'run', '--plan', shellWord(path));
  const most = Math.min(open.length, Math.max(...plans.map(({ phases }) => phases.length)));
  const room = 2 * most > settings.maxIterations && settings.maxIterations > 0;
  const all = `${run}${room ? ` --max-iterations=${2 * most}` : ''}`;
  const steps = isUpgrade
    ? ['Install the new packages, and commit what "nx migrate" changed.', `Run the migrations:  ${all}`]
    : [
        isSplit
          ? `Read the plans over, then commit and push ${path}.`
          : `Read ${path} over. What you add under its title holds for every project.`,
        `Do one project, and look at its commit:  ${run}${isSplit ? ' --pr' : ''} --max-phases=1`,
        `Do the rest:  ${all}${isSplit ? ' --pr' : ''} --keep-going --concurrency=4`,
      ];
  const cost = `${remaining}, which takes ${callsFor(open, plans.length, settings)}`;
  return [...findings, state, cost, '', 'Next:', ...steps.map((step, at) => `  ${at + 1}. ${step}`)].join('\n');
}

/** Only a plan outside the projects has a target of its own. */
function nxRunOf(file: string, { nxRoot }: Workspace): string | undefined {
  if (nxRoot === undefined || !isInside(nxRoot, file)) return undefined;
  const around = readProjects(nxRoot, foldersUp(dirname(file), nxRoot));
  if (around.some(({ root }) => root !== nxRoot || root === homeOf(file))) return undefined;
  return `${nxCommand(nxRoot)} run ${planProjectName(relativePath(nxRoot, file))}:ralph`;
}

function callsFor(open: readonly Phase[], plans: number, { roles }: Settings): string {
  const among = (...some: Settings['roles']): string[] =>
    some.filter((role) => role === 'coder' || roles.includes(role));
  const [each, closing] = [among('coder', 'reviewer'), among('architect', 'deslop')];
  const hasCodemod = ({ codemod, measure }: Phase): boolean => Boolean(codemod && measure);
  const { length } = open.filter((phase) => (phase.migration ? phase.criteria.length > 0 : !hasCodemod(phase)));
  const first = open.some(hasCodemod) ? among('reviewer') : [];
  const least = length * each.length + first.length + plans * closing.length;
  const cheaper = least > length ? ` With --roles=coder it takes at least ${length}.` : '';
  return `at least ${count(least, 'agent call')}.${cheaper}`;
}
