import { join } from 'node:path';
import type { RalphError } from '../../errors.js';
import type { Refusal } from '../../events.js';
import type { Change, ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import type { Stranded } from '../../git/nested.js';
import type { Redactor } from '../../output/redact.js';
import { listSome } from '../../text/words.js';
import type { Survey } from '../../checks/verifier.js';
import type { Constraints } from './constraints.js';
import { textOnDisk, textsOfBlobs } from './contents.js';
import { holdsWork } from '../../workspace/kinds/output.js';
import type { Facts, Rule } from './rule.js';
import { binaryFiles } from './rules/binary-files.js';
import { brokenGraph } from './rules/broken-graph.js';
import { changedChecks } from './rules/changed-checks.js';
import { checkScripts } from './rules/check-scripts.js';
import { configuration } from './rules/configuration.js';
import { dependencies } from './rules/dependencies.js';
import { hiddenFiles } from './rules/hidden-files.js';
import { loopOptions, sandboxOptions } from './rules/options.js';
import { nestedRepository } from './rules/nested-repository.js';
import { paths } from './rules/paths.js';
import { projects } from './rules/projects.js';
import { removedTests } from './rules/removed-tests.js';
import { size } from './rules/size.js';
import { skippedTests } from './rules/skipped-tests.js';
import { submoduleEdits } from './rules/submodule-edits.js';
import { copiesIn, notInBase, secrets } from './secrets.js';

const CONSTRAINTS: readonly Rule[] = [size, paths, projects, dependencies, binaryFiles];

const RULES: readonly Rule[] = [
  ...CONSTRAINTS,
  secrets,
  brokenGraph,
  nestedRepository,
  submoduleEdits,
  removedTests,
  skippedTests,
  changedChecks,
  checkScripts,
  loopOptions,
  sandboxOptions,
  hiddenFiles,
  configuration,
];

export interface GuardInput {
  repo: Repo;
  /** The workspace's root from the repository's; empty where they are the same. */
  workspace: string;
  /** Up to the working tree as it is now, without Ralph's own files. */
  change: Change;
  stranded?: Stranded;
  products?: Facts['products'];
  constraints?: Constraints;
  credentials?: Redactor['credentials'];
  hidden: Facts['hidden'];
  before: Survey;
  /** An error where the change broke the project graph. */
  after: Survey | RalphError;
  allowCheckChanges: boolean;
}

export interface Judgement {
  refusals: Refusal[];
  notes: string[];
}

/** Judges a change by every rule. An edit to plain source starts no process. */
export async function guardChange(input: GuardInput): Promise<Judgement> {
  return judge(await gather(input), input.allowCheckChanges);
}

/** Whether `allow: check changes` lifts the refusals of this rule. */
export function isLiftable(rule: string): boolean {
  return RULES.some(({ name, liftable }) => name === rule && liftable);
}

/** Whether the rule's limits come from constraints.json. */
export function isConstraint(rule: string): boolean {
  return CONSTRAINTS.some(({ name }) => name === rule);
}

export function judge(facts: Facts, allowCheckChanges: boolean): Judgement {
  const judgement: Judgement = { refusals: [], notes: [] };
  for (const rule of RULES) {
    for (const finding of rule.judge(facts)) {
      if ('note' in finding) {
        judgement.notes.push(finding.note);
      } else if (rule.liftable && allowCheckChanges) {
        const files = finding.files?.length ? ` (${listSome(finding.files)})` : '';
        judgement.notes.push(`Allowed as a check change: ${finding.message}${files}`);
      } else {
        judgement.refusals.push({ rule: rule.name, ...finding });
      }
    }
  }
  return judgement;
}

async function gather(input: GuardInput): Promise<Facts> {
  const { repo, change, constraints = {}, workspace, before, after, stranded, products, hidden } = input;
  const { files } = change;
  const textAt = (path: string): string => textOnDisk(join(repo.root, path));
  const known: Omit<Facts, 'textBefore'> = {
    ...{ files, constraints, workspace, before, after, stranded, products, hidden, textAt },
    root: repo.root,
    textAfter: (file) => (file.after === undefined ? '' : textAt(file.path)),
    holdsWork: (folder) => holdsWork(repo.root, folder),
  };

  const earlier = new Map<string | undefined, string>();
  const ids = new Set(RULES.flatMap((rule) => rule.compares?.(known) ?? []).flatMap(({ before }) => before ?? []));
  for await (const [id, text] of textsOfBlobs(repo, [...ids])) earlier.set(id, text);

  const contents = { ...known, textBefore: (file: ChangedFile) => earlier.get(file.before) ?? '' };
  const { credentials } = input;
  const copies = credentials?.size
    ? files.flatMap((file) => copiesIn(file.path, known.textAfter(file), credentials))
    : [];
  const copied = await notInBase(repo, change.base, copies);
  return { ...contents, copied };
}
