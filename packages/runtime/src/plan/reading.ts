import type { Document } from './markdown/document.js';
import type { Phase, PhaseSpan, Source, Summary } from './plan.js';
import type { State } from './status.js';

export const LONGEST_GOAL = 4000;
export const DEFAULT_TAG = 'master';

/** What a dialect is given. */
export interface PlanText {
  path: string;
  text: string;
  tag?: string;
  /** Parses the text when it is first called. */
  markdown(): Document;
}

/** What a dialect gives. Keys and dependencies are worked out afterwards, in the same way for all. */
export interface Reading {
  format: Source['format'];
  title: string;
  /** In lines, as `prose` is. */
  goal: string[];
  prose: string[];
  checklist: string[];
  /** Never empty. */
  entries: Entry[];
  summaries?: Summary[];
  warnings: Warning[];
}

export interface Warning {
  line: number;
  text: string;
}

export interface Entry {
  state: State;
  content: Pick<Phase, 'line' | 'title' | 'description'> & Partial<Phase>;
  /** The file's own name for the phase. */
  id?: string;
  /** The number written before it. Numbers change when a phase is put in, so an id that is one makes no key. */
  number?: string;
  numberedId?: boolean;
  /** What its key is made of, where that is not its id or its title. `detail` tells it from a namesake. */
  key?: { name: string; detail: string };
  /** The names of the summaries over it. To depend on a summary is to depend on all its phases. */
  partOf?: string[];
  needs?: Need[];
  span: PhaseSpan;
}

/** A dependency as it is written. */
export interface Need {
  /** One phase, or in Markdown a list of them. */
  text: string;
  line: number;
  /** What to do where it names no phase, in place of refusing the plan: the field may mean something else. */
  unknown?: 'warn' | 'ignore';
}
