import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Plan } from '../../plan/plan.js';
import { graphOf, withLauncher } from '../../sandbox/open.js';
import { archivePathOf, contentsAfterArchiving } from '../../record/archive.js';
import { stateFilesOf } from '../../record/names.js';
import { formatJson } from '../../record/progress.js';
import { relativePath, replaceFile } from '../../text/files.js';
import { shellWord } from '../../text/words.js';
import { completePutAway, preparePutAway, shelfFor } from '../../trees/recovery/put-away.js';
import { everyLoop, findWorkspace, type Selection, type Workspace } from '../../workspace/workspace.js';
import { hasProgress } from '../../workspace/projects.js';
import { commandLine } from '../../workspace/program.js';
import { redactorFor } from '../../workspace/secrets.js';
import { refuseWhileHeld } from '../held-checkout.js';
import { storeOf } from '../status.js';
import { refuseWhileBehind } from './behind.js';
import { draftPlans, type Draft } from './drafts.js';
import { contactForge, sortIssues } from './intake.js';

export interface ImportRequest extends Selection {
  /** Numbers, with or without `#`, or addresses. With none, every open issue that has the label. */
  issues?: readonly (number | string)[];
  /** Only where someone with write access has added it. */
  label?: string;
  /** Told of each wait for the forge. */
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
  const { drafts, waiting } = draftPlans(fresh, { root: workspace.root, requests: contact.requests, asked, redact });
  const faults = [...refused, ...waiting];
  const fault = words.length > 0 ? faults[0] : drafts.length === 0 && waiting[0];
  if (fault) throw fault;

  if (drafts.length > 0) refuseWhileHeld(workspace);
  const plans = drafts.flatMap(({ plan, replaces }) => [plan.path, replaces ?? plan.path]);
  if (plans.length > 0)
    await withLauncher(workspace, contact.env, (launcher) => refuseWhileBehind(plans, contact, launcher));
  const written: Imported['written'] = [];
  for (const draft of drafts) written.push(await write(workspace, draft, selection.cwd));
  return { written, known, skipped: faults.map(({ message, remedy }) => ({ message, remedy })) };
}

function numberIn(word: string, repository: string): number {
  const [, named = repository, digits] = /^(?:https?:\/\/[^/]+\/(.+)\/issues\/|#)?([1-9]\d{0,8})$/.exec(word) ?? [];
  if (digits && named.toLowerCase() === repository.toLowerCase()) return Number(digits);
  throw new UsageError(`"${word}" is not an issue of ${repository}.`, 'Give its number, such as 12.');
}

async function write(
  workspace: Workspace,
  { plan, issues, replaces }: Draft,
  from?: string,
): Promise<Imported['written'][0]> {
  const { root, cwd } = workspace;
  const archived = replaces && (await archive(workspace, replaces));
  const file = join(root, plan.path);
  replaceFile(file, plan.bytes);
  makeKnown(workspace, plan);
  const next = commandLine({ from, cwd }, 'run', '--pr', '--plan', shellWord(relativePath(cwd, file)));
  return { plan: plan.path, issues, phases: plan.phases.length, archived, next };
}

/** Where its name does not tell, every command knows a file for a plan by its progress file. */
function makeKnown(workspace: Workspace, plan: Plan): void {
  if (everyLoop(workspace).some((loop) => loop.plan === plan.path) || hasProgress(join(workspace.root, plan.path)))
    return;
  const { state } = storeOf(workspace.root, plan.path);
  replaceFile(join(workspace.root, stateFilesOf(plan.path).progress), Buffer.from(formatJson(state.progress)));
}

/** As `ralph finish` does, but with no commit: that belongs on the new plan's branch. */
async function archive(workspace: Workspace, plan: string): Promise<string> {
  const { root } = workspace;
  const { state } = storeOf(root, plan);
  const now = new Date();
  const path = archivePathOf(root, plan, state.plan.title, now);
  preparePutAway(workspace, { plan, shelf: shelfFor(workspace, plan, now) }, contentsAfterArchiving(root, state, path));
  await completePutAway(workspace);
  return path;
}
