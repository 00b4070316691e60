import type { Survey } from '../../checks/verifier.js';
import type { RalphError } from '../../errors.js';
import type { Refusal } from '../../events.js';
import type { ChangedFile } from '../../git/change.js';
import type { Stranded } from '../../git/nested.js';
import { listSome } from '../../text/words.js';
import type { Constraints } from './constraints.js';

/** A change's files and what they hold. A text is empty where the file is absent or binary. */
export interface Contents {
  files: readonly ChangedFile[];
  /** Only for a file that the rule `compares`. */
  textBefore(file: ChangedFile): string;
  textAfter(file: ChangedFile): string;
}

/** All that a rule may know. */
export interface Facts extends Contents {
  constraints: Constraints;
  /** Of the repository that holds the change. */
  root: string;
  /** The workspace's root from the repository's; empty where they are the same. */
  workspace: string;
  before: Survey;
  /** An error where the change broke the project graph. */
  after: Survey | RalphError;
  /** The files that only new ignore rules cover, each with the nearest ignore file that has changed. */
  hidden: readonly { path: string; by: string; isGenerated: boolean }[];
  stranded?: Stranded;
  /** The files that would commit the value of one of the user's secret variables for the first time. */
  copied?: readonly { path: string; name: string }[];
  /** Files that are the phase's own to write, even where a check runs them. */
  products?: readonly string[];
  /** The text of any file as it is now, by its path from the repository's root. */
  textAt(path: string): string;
  /** Whether a folder, from the repository's root, still has any file that isn't build output. */
  holdsWork(folder: string): boolean;
}

/** A refusal, or a note that blocks nothing. */
export type Finding = Omit<Refusal, 'rule'> | { note: string };

export interface Rule {
  name: string;
  /** It protects the checks, so `allow: check changes` turns its refusals into notes. */
  liftable?: boolean;
  /** The files whose earlier text it needs, which costs a git process. */
  compares?(facts: Omit<Facts, 'textBefore'>): readonly ChangedFile[];
  judge(facts: Facts): Finding[];
}

/** Nothing where there are no files. */
export function refuse(files: string[], message: string): Finding[] {
  return files.length > 0 ? [{ message, files }] : [];
}

/** A note that ends with some names, if there are any. */
export function pointOut(lead: string, names: readonly string[], most?: number): Finding[] {
  return names.length > 0 ? [{ note: `${lead} ${listSome(names, most)}.` }] : [];
}
