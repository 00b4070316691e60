import { LIMITS, tooDeep, tooMany, tooManyPhases } from '../refusal.js';
import { readUnit, sectionOf } from './label.js';

const PLAIN_BOX = /^ ?(?:[-*+]|\d{1,9}[.)])[ \t]+\[[ xX~-]?\] (?!\d+\.\d)/;
const DEEP_QUOTE = new RegExp(`^ *(?:> ?){${LIMITS.depth + 1}}`);

/**
 * Refuses an oversized plan before parsing can cost time. It counts only what is plainly a phase,
 * so the exact count, after parsing, still has the last word on a plan that passes here.
 */
export function checkSize(lines: readonly string[]): void {
  if (lines.length > LIMITS.lines + 1) throw tooMany('lines', LIMITS.lines, LIMITS.lines + 1);
  const unitsByLevel = new Map<number, number>();
  let boxes = 0;
  let boxesCount = true;
  let closer: string | undefined;
  for (const [index, line] of lines.entries()) {
    if (closer) {
      if (line.includes(closer)) closer = undefined;
    } else if (line.startsWith('#')) {
      const level = line.search(/[^#]|$/);
      const isUnit = readUnit(line.slice(level)) !== undefined;
      if (isUnit) unitsByLevel.set(level, (unitsByLevel.get(level) ?? 0) + 1);
      if (isUnit || sectionOf(line) === 'checklist') boxesCount = false;
      if ((unitsByLevel.get(level) ?? 0) > LIMITS.phases) throw tooManyPhases(index + 1);
    } else if (DEEP_QUOTE.test(line)) {
      throw tooDeep(index + 1);
    } else if (boxesCount && PLAIN_BOX.test(line)) {
      if (++boxes > LIMITS.phases) throw tooManyPhases(index + 1);
    } else {
      closer = line.includes('<!--') && !line.includes('-->') ? '-->' : /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    }
  }
}
