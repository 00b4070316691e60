/** A stretch of a file's text, and what to put in its place. */
export interface Mutation {
  start: number;
  end: number;
  replacement: string;
  /** By which it is switched on in instrumented code. */
  id?: string;
}

/** The offset at which each line begins, and after them the length of the text. */
export function lineStarts(text: string): number[] {
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  return starts.at(-1) === text.length ? starts : [...starts, text.length];
}
