import type { Line } from './line.js';

const OPEN = /^[\W_]*(?:not (?:yet )?(?:started|done)|to.?do|pending|open|incomplete|planned)[\W_]*$/i;
const OTHER = /^[\W_]*(?:done|completed?|in.progress)\b/i;

/** A list that explains the marks (`[ ] Not started`, `[x] Done`) is prose. It shows each mark once. */
export function unboxLegends(lines: readonly Line[]): void {
  let run: Line[] = [];
  for (const line of [...lines, undefined]) {
    if (line?.kind === 'item' && line.box) {
      run.push(line);
    } else if (run.length > 0) {
      if (isLegend(run)) for (const entry of run) entry.box = undefined;
      run = [];
    }
  }
}

function isLegend(run: readonly Line[]): boolean {
  if (run.length < 2 || run.length > 10) return false;
  const marks = run.map(({ raw, start, box }) => box && raw.slice(box.start - start, box.end - start).trim());
  const says = (pattern: RegExp, line?: Line): boolean => pattern.test(line?.text.slice(0, 40) ?? '');
  return (
    new Set(marks).size === run.length && says(OPEN, run[marks.indexOf('')]) && run.some((line) => says(OTHER, line))
  );
}
