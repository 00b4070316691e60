export interface Line {
  /** A `comment` line is not part of the plan: an HTML comment, front matter or a rule. */
  kind: 'blank' | 'comment' | 'code' | 'heading' | 'item' | 'text';
  /** From 1. */
  number: number;
  /** Its offsets in the file, without its line ending. */
  start: number;
  end: number;
  /** The length of the line ending before it. */
  gap: number;
  /** As long as in the file, with odd spaces made plain. */
  raw: string;
  /** In columns. */
  indent: number;
  /** What follows the marker and the box. */
  text: string;
  /** A heading's `#` signs, or an item's bullet or number. */
  marker: string;
  box?: Box;
}

export interface Box {
  /** The offsets of what stands between the brackets. */
  start: number;
  end: number;
  done: boolean;
  /** Starred, or struck through. */
  optional: boolean;
  struck: boolean;
}
