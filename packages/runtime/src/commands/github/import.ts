import { join } from 'node:path';
import { isPlanBranch } from '../../deliver/forge/branches.js';
import type { Issue } from '../../deliver/forge/forge.js';
import { sectionFor, visible } from '../../deliver/forge/issues.js';
import { Remote } from '../../deliver/remote/remote.js';
import { findTarget } from '../../deliver/remote/target.js';
import { faultOf, RalphError, UsageError } from '../../errors.js';
import { fields, tryGit } from '../../git/git.js';
import { appendTo, planWith } from '../../plan/append.js';
import { issuesOf } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import type { Launcher } from '../../process/start.js';
import { archivingOf } from '../../record/archive.js';
import { graphOf, withLauncher } from '../../sandbox/open.js';
import { stateFilesOf } from '../../record/names.js';
import { formatJson } from '../../record/progress.js';
import { relativePath, replaceFile } from '../../text/files.js';
import { groupBy } from '../../text/group.js';
import { listSome, shellWord } from '../../text/words.js';
import { completePutAway, preparePutAway, shelfFor } from '../../trees/recovery/put-away.js';
import { everyLoop, findWorkspace, type Selection, type Workspace } from '../../workspace/workspace.js';
import { hasProgress } from '../../workspace/projects.js';
import { commandLine, planFlag } from '../../workspace/program.js';
import { redactorFor } from '../../workspace/secrets.js';
import { refuseWhileHeld } from '../../record/local/lock.js';
import { storeOf } from '../status.js';
import { contactForge, openPlanAt, sortIssues, type Contact, type Destination } from './intake.js';

export interface ImportRequest extends Selection {
  /** Numbers, with or without `#`, or addresses. With none, every open issue that has the label. */
  issues?: readonly (number | string)[];
  /** Only where someone with write access has added it. */
  label?: string;
  onWait?(message: string): void;
}

export interface Imported {
  /** `plan` and `archived` are paths from the repository's root. `next` is the command that works on the plan. */
  written: { plan: string; issues: number[]; phases: number; archived?: string; next: string }[];
  /** Those that were imported before, each with its plan or pull request. */
  known: { issue: number; where: string }[];
  /** Why the others were left out. */
  skipped: { message: string; remedy: string }[];
}

/** `asked` are all the issues that were asked for, imported before or not. */
type Setup = { root: string; contact: Contact; asked: readonly number[] };

interface Draft {
  plan: Plan;
  issues: number[];
  /** A closed plan that must make way. */
  replaces?: string;
}

/** Writes plans from issues, and commits nothing. Where an issue that was named cannot be imported, it writes none. */
export async function importIssues(request: ImportRequest): Promise<Imported> {
  const { issues: words = [], label, onWait, ...selection } = request;
  if (words.length === 0 && !label?.trim())
    throw new UsageError('No issue is named.', 'Give their numbers, or a label with --label.');
  const { env = process.env } = selection;
  const workspace = findWorkspace(selection);
  const contact = await contactForge(workspace, env, onWait);
  const { forge } = contact;

  const issues = words.length === 0 ? await forge.issuesLabelled(label ?? '') : [];
  for (const number of new Set(words.map((word) => numberIn(String(word), forge.name))))
    issues.push(await forge.issue(number));
  const graph = await graphOf(workspace, contact.env);
  const { fresh, known, refused } = await sortIssues(issues, { workspace, graph, label }, contact);

  const { text: redact } = redactorFor(workspace, { ...env, FORGE_TOKEN: contact.token });
  const asked = issues.map(({ number }) => number);
  const drafts: Draft[] = [];
  const waiting: RalphError[] = [];
  for (const [plan, group] of groupBy(fresh, (each) => each.plan)) {
    const own = group.map(({ issue }) => ({ ...issue, title: redact(issue.title), body: redact(issue.body) }));
    try {
      drafts.push(draftFor({ plan, present: group[0]?.present }, own, { root: workspace.root, contact, asked }));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      waiting.push(error);
    }
  }
  const faults = [...refused, ...waiting];
  const fault = words.length > 0 ? faults[0] : drafts.length === 0 && waiting[0];
  if (fault) throw fault;

  if (drafts.length > 0) {
    refuseWhileHeld(workspace);
    await withLauncher(workspace, contact.env, (launcher) => refuseWhileBehind(drafts, contact, launcher));
  }
  const { root, cwd } = workspace;
  const written: Imported['written'] = [];
  for (const { plan, issues, replaces } of drafts) {
    const archived = replaces && (await putAway(workspace, replaces, redact));
    writePlan(workspace, plan);
    const aim = planFlag(relativePath(cwd, join(root, plan.path)));
    const next = commandLine({ from: selection.cwd, cwd }, 'run', '--pr', ...aim);
    written.push({ plan: plan.path, issues, phases: plan.phases.length, archived, next });
  }
  return { written, known, skipped: faults.map(({ message, remedy }) => ({ message, remedy })) };
}

function numberIn(word: string, repository: string): number {
  const [, named = repository, digits] = /^(?:https?:\/\/[^/]+\/(.+)\/issues\/|#)?([1-9]\d{0,8})$/.exec(word) ?? [];
  if (digits && named.toLowerCase() === repository.toLowerCase()) return Number(digits);
  throw new UsageError(`"${word}" is not an issue of ${repository}.`, 'Give its number, such as 12.');
}

/** One plan for a place. It throws where the issues must wait, and writes nothing. */
function draftFor(place: Destination, issues: readonly Issue[], setup: Setup): Draft {
  const numbers = issues.map(({ number }) => number);
  const begun = planToExtend(place, numbers, setup);
  const title = issues.length === 1 ? visible(issues[0]?.title ?? '') : `Issues ${numbers.join(', ')}`;
  let plan = begun;
  for (const section of issues.map(sectionFor))
    plan = plan ? appendTo(plan, section) : planWith(place.plan, title, section);
  if (!plan) throw new Error('A draft needs an issue');
  return { plan, issues: numbers, replaces: begun ? undefined : place.present };
}

/** The same import, asked for again before any work, takes in what has come since. Any other open plan is in the way. */
function planToExtend({ plan, present }: Destination, numbers: readonly number[], setup: Setup): Plan | undefined {
  const { root, contact, asked } = setup;
  const mustWait = `${numbers.map((number) => `#${number}`).join(', ')} must wait`;
  const request = contact.requests.get(present ?? plan);
  if (request) {
    throw new RalphError(
      `${mustWait}: the plan in ${present ?? plan} has an open pull request, ${request.url}`,
      'Merge that first, or name another file with --plan.',
    );
  }
  const open = openPlanAt(root, present);
  if (!open) return undefined;
  const earlier = open.progress.iteration === 0 ? issuesOf(open.plan) : [];
  if (earlier.length > 0 && earlier.every((number) => asked.includes(number))) return open.plan;
  const both = `"ralph import ${[...earlier, ...numbers].join(' ')}" makes one plan of them.`;
  throw new RalphError(
    `${mustWait}: ${present} is an open plan.`,
    `Finish it first, or name another file with --plan.${earlier.length > 0 ? ` ${both}` : ''}`,
  );
}

/** A new plan that is written where the base has since changed one, as by a merge, would conflict with it. */
async function refuseWhileBehind(drafts: readonly Draft[], contact: Contact, launcher: Launcher): Promise<void> {
  // Importing works without git's access to the remote.
  const base = await baseOf(contact, launcher).catch((error: unknown) => void faultOf(error));
  if (!base) return;
  const [remote, tip] = base;
  const paths = drafts.flatMap(({ plan, replaces = plan.path }) => [`:(literal)${plan.path}`, `:(literal)${replaces}`]);
  const { ok, stdout } = await tryGit(contact.repo, ['diff', '--name-only', '-z', `HEAD...${tip}`, '--', ...paths]);
  const changed = ok ? fields(String(stdout)) : [];
  if (changed.length === 0) return;
  throw new RalphError(
    `${remote.name} has changes to ${listSome(changed)} that this checkout lacks.`,
    `Run "git pull ${shellWord(remote.target.remote)} ${shellWord(remote.target.branch)}", and import again.`,
  );
}

/** None on a plan's branch, from which no new branch starts. */
async function baseOf({ repo, forge }: Contact, launcher: Launcher): Promise<[Remote, tip: string] | undefined> {
  const target = await findTarget(repo);
  if (isPlanBranch(target.branch)) return undefined;
  const once = { launcher, signal: AbortSignal.abort(), wait: async () => {}, warn() {} };
  for (const branch of new Set([target.branch, await forge.defaultBranch()])) {
    const remote = new Remote(once, repo, { ...target, branch });
    const tip = await remote.tip();
    if (tip) return [remote, tip];
  }
  return undefined;
}

/** As `ralph finish` does, but with no commit: that belongs on the new plan's branch. Returns where the plan is now. */
async function putAway(workspace: Workspace, plan: string, redact: (text: string) => string): Promise<string> {
  const [store, now] = [storeOf(workspace.root, plan), new Date()];
  const { archive, contents } = archivingOf(store, redact(store.state.plan.title), now);
  preparePutAway(workspace, { plan, shelf: shelfFor(workspace, plan, now) }, contents);
  await completePutAway(workspace);
  return archive;
}

function writePlan(workspace: Workspace, { path, bytes }: Plan): void {
  const { root } = workspace;
  replaceFile(join(root, path), bytes);
  // Where its name does not tell, every command knows a file for a plan by its progress file.
  if (everyLoop(workspace).some((loop) => loop.plan === path) || hasProgress(join(root, path))) return;
  replaceFile(join(root, stateFilesOf(path).progress), formatJson(storeOf(root, path).state.progress));
}
