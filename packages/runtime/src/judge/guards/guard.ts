import { join } from 'node:path';
import type { Refusal } from '../../events.js';
import type { Change } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import type { Redactor } from '../../output/redact.js';
import { listSome } from '../../text/words.js';
import { holdsWork } from '../../workspace/kinds/output.js';
import type { Constraints } from './constraints.js';
import { readTexts, textOnDisk } from './contents.js';
import type { Facts, Rule } from './rule.js';
import { brokenGraph, changedChecks, checkScripts, configuration } from './rules/changed-checks.js';
import { CONSTRAINTS } from './rules/constraints.js';
import { hiddenFiles, nestedRepository, submoduleEdits } from './rules/hidden-files.js';
import { loopOptions, sandboxOptions } from './rules/options.js';
import { removedTests } from './rules/removed-tests.js';
import { skippedTests } from './rules/skipped-tests.js';
import { findCopies, secrets } from './secrets.js';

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

export interface GuardInput extends Pick<Facts, 'workspace' | 'stranded' | 'products' | 'hidden' | 'before' | 'after'> {
  repo: Repo;
  /** Up to the working tree as it is now, without Ralph's own files. */
  change: Change;
  constraints?: Constraints;
  credentials?: Redactor['credentials'];
  allowCheckChanges: boolean;
}

export interface Judgement {
  refusals: Refusal[];
  notes: string[];
}

/** Judges a change by every rule. An edit to plain source starts no process. */
export async function guardChange({ repo, change, constraints = {}, ...input }: GuardInput): Promise<Judgement> {
  const textAt = (path: string): string => textOnDisk(join(repo.root, path));
  const known: Omit<Facts, 'textBefore'> = {
    ...{ ...input, root: repo.root, files: change.files, constraints, textAt },
    textAfter: (file) => (file.after === undefined ? '' : textAt(file.path)),
    holdsWork: (folder) => holdsWork(repo.root, folder),
  };
  const ids = RULES.flatMap((rule) => rule.compares?.(known) ?? []).map(({ before }) => before);
  const textOf = await readTexts(repo, ids);
  const copied = await findCopies(repo, change.base, known, input.credentials);
  return judge({ ...known, copied, textBefore: ({ before }) => textOf(before) }, input.allowCheckChanges);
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
      if ('note' in finding) judgement.notes.push(finding.note);
      else if (rule.liftable && allowCheckChanges) {
        const files = finding.files?.length ? ` (${listSome(finding.files)})` : '';
        judgement.notes.push(`Allowed as a check change: ${finding.message}${files}`);
      } else judgement.refusals.push({ rule: rule.name, ...finding });
    }
  }
  return judgement;
}
