import { Headings } from './headings.js';
import type { Line } from './line.js';
import { readLines, type Hiding } from './lines.js';

/** A Markdown file, read once for all the dialects that look at it. */
export interface Document {
  lines: readonly Line[];
  hidings: readonly Hiding[];
  /** The lines of the front matter, with its fences. */
  frontMatter: readonly Line[];
  headings: Headings;
}

export function readDocument(text: string): Document {
  const { lines, hidings, body } = readLines(text);
  const frontMatter = lines.slice(0, body);
  return { lines, hidings, frontMatter, headings: new Headings(lines) };
}
