import type { Phase, PhaseSpan } from './plan.js';

/** What a format's reader gives. Keys and dependencies are worked out afterwards, alike for all formats. */
export interface Reading {
  title: string;
  prose: string[];
  checklist: string[];
  /** Never empty. */
  entries: Entry[];
}

type Content = Omit<Phase, 'id' | 'key' | 'position' | 'optional' | 'dependsOn' | 'statesDependencies'>;

export interface Entry {
  content: Content;
  /** The file's own name for the phase. */
  id?: string;
  /** The number written before it. Numbers change when a phase is put in, so an id that is one makes no key. */
  number?: string;
  numberedId?: boolean;
  needs?: Need[];
  span: PhaseSpan;
}

/** A dependency as it is written. */
export interface Need {
  /** One phase, or in Markdown a list of them. */
  text: string;
  line: number;
  /** The field may mean something else, such as packages: what names no phase is passed over. */
  loose?: boolean;
}
