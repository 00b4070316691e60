import type { RalphError } from '../../errors.js';
import type { Refusal } from '../../events.js';
import type { ChangedFile } from '../../git/change.js';
import type { Stranded } from '../../git/nested.js';
import type { Survey } from '../../checks/verifier.js';
import type { Constraints } from './constraints.js';

/** A change's files and what they hold. A text is empty where the file is absent or binary. */
export interface Contents {
  files: readonly ChangedFile[];
  /** Only for a file that the rule `compares`. */
  textBefore(file: ChangedFile): string;
  textAfter(file: ChangedFile): string;
}

/** A file that only a new ignore rule covers. */
export interface Hidden {
  path: string;
  /** The nearest ignore file that has changed. */
  by: string;
  /** It says so itself, or it has a source that compiles to it. */
  generated: boolean;
}

/** A file that holds the value of one of the user's variables. */
export interface CopiedSecret {
  path: string;
  name: string;
  value: string;
}

/** All that a rule may know. */
export interface Facts extends Contents {
  constraints: Constraints;
  /** Of the repository that holds the change. */
  root: string;
  /** The workspace's root from the repository's; empty where they are the same. */
  workspace: string;
  before: Survey;
  after: Survey | RalphError;
  /** Files that only new ignore rules cover. */
  hidden: readonly Hidden[];
  stranded?: Stranded;
  /** The user's secrets that the change would commit for the first time. */
  copied?: readonly CopiedSecret[];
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
