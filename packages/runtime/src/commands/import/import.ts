import { join } from 'node:path';
import { RalphError, UsageError } from '../../errors.js';
import type { Issue } from '../../forge/forge.js';
import { sectionFor } from '../../forge/issues.js';
import { visible } from '../../forge/visible.js';
import { appendTo, planWith } from '../../plan/append.js';
import { issuesOf } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { completePutAway, preparePutAway, shelfFor } from '../../recovery/put-away.js';
import { graphOf } from '../../sandbox/open.js';
import { archivePathOf, contentsAfterArchiving } from '../../state/archive.js';
import { treeFolderOf } from '../../state/local/folders.js';
import { holderOf } from '../../state/local/lock.js';
import { relativePath, replaceFile } from '../../text/files.js';
import { groupBy } from '../../text/group.js';
import { shellWord } from '../../text/words.js';
import { ralphCommand } from '../../workspace/program.js';
import { redactorFor } from '../../workspace/secrets.js';
import { findWorkspace, type Selection, type Workspace } from '../../workspace/workspace.js';
import { storeOf } from '../status.js';
import { contactForge, sortIssues, type Contact, type Intake } from './intake.js';
import { openPlanAt } from './places.js';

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
export async function importIssues({
  issues: words = [],
  label,
  onWait,
  ...selection
}: ImportRequest): Promise<Imported> {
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
  const faults: RalphError[] = [...refused];
  const drafts = [...groupBy(fresh, ({ plan }) => plan).values()].flatMap((group) => {
    try {
      return draftFor(group, { workspace, contact, asked, redact });
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      faults.push(error);
      return [];
    }
  });
  const fault = words.length > 0 ? faults[0] : drafts.length === 0 && faults[refused.length];
  if (fault) throw fault;

  const holder = drafts.length > 0 && holderOf(treeFolderOf(workspace).lock);
  if (holder) {
    throw new RalphError(
      `The loop on ${holder.loop} has this tree, and would take a new plan for its agent's work.`,
      'Import once it has stopped.',
    );
  }
  const written: Imported['written'] = [];
  for (const draft of drafts) written.push(await write(workspace, draft));
  return { written, known, skipped: faults.map(({ message, remedy }) => ({ message, remedy })) };
}

function numberIn(word: string, repository: string): number {
  const [, named = repository, digits] = /^(?:https?:\/\/[^/]+\/(.+)\/issues\/|#)?([1-9]\d{0,8})$/.exec(word) ?? [];
  if (digits && named.toLowerCase() === repository.toLowerCase()) return Number(digits);
  throw new UsageError(`"${word}" is not an issue of ${repository}.`, 'Give its number, such as 12.');
}

interface Draft {
  plan: Plan;
  issues: number[];
  /** A closed plan that must make way. */
  replaces?: string;
}

function draftFor(
  group: Intake['fresh'],
  {
    workspace,
    contact,
    asked,
    redact,
  }: { workspace: Workspace; contact: Contact; asked: number[]; redact(text: string): string },
): Draft {
  const [{ plan: path, present }] = group as [Intake['fresh'][0]];
  const issues = group.map(({ issue }): Issue => ({ ...issue, title: redact(issue.title), body: redact(issue.body) }));
  const numbers = issues.map(({ number }) => number);
  const waiting = numbers.map((number) => `#${number}`).join(', ');
  const request = contact.requests.get(present ?? path);
  if (request) {
    throw new RalphError(
      `${waiting} must wait: the plan in ${present ?? path} has an open pull request, ${request.url}`,
      'Merge that first, or name another file with --plan.',
    );
  }

  const open = openPlanAt(workspace.root, present);
  // The same import, asked for again before any work, takes in what has come since.
  const earlier = open?.progress.iteration === 0 ? issuesOf(open.plan) : [];
  if (open && !(earlier.length > 0 && earlier.every((number) => asked.includes(number)))) {
    const both =
      earlier.length > 0 ? ` "ralph import ${[...earlier, ...numbers].join(' ')}" makes one plan of them.` : '';
    throw new RalphError(
      `${waiting} must wait: ${present} is an open plan.`,
      `Finish it first, or name another file with --plan.${both}`,
    );
  }

  const [first] = issues as [Issue];
  const title = issues.length === 1 ? visible(first.title) : `Issues ${numbers.join(', ')}`;
  const start = open ? appendTo(open.plan, sectionFor(first)) : planWith(path, title, sectionFor(first));
  const plan = issues.slice(1).reduce((sum, issue) => appendTo(sum, sectionFor(issue)), start);
  return { plan, issues: numbers, replaces: open ? undefined : present };
}

async function write(workspace: Workspace, { plan, issues, replaces }: Draft): Promise<Imported['written'][0]> {
  const { root, cwd } = workspace;
  const archived = replaces && (await archive(workspace, replaces));
  const file = join(root, plan.path);
  replaceFile(file, plan.bytes);
  const next = `${ralphCommand(cwd)} run --pr --plan ${shellWord(relativePath(cwd, file))}`;
  return { plan: plan.path, issues, phases: plan.phases.length, archived, next };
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
