import { LIMITS, tooDeep, tooMany, tooManyPhases } from '../refusal.js';
import { readUnit, sectionOf } from './label.js';

const BULLET = String.raw`(?:[-*+]|\d{1,9}[.)])[ \t]+`;
const PLAIN_BOX = new RegExp(String.raw`^( *)${BULLET}\[[ xX~-]?\] (?!\**\d+\.\d)`);
const DEEP = new RegExp(String.raw`^ *(?:> ?|${BULLET}){${LIMITS.depth + 1}}`);
const RULE = /^[-* \t]{0,400}$/;

/**
 * Refuses an oversized plan before parsing can cost time. It counts only what is plainly a phase,
 * so the exact count, after parsing, still has the last word on a plan that passes here.
 */
export function checkSize(lines: readonly string[]): void {
  if (lines.length > LIMITS.lines + 1) throw tooMany('lines', LIMITS.lines, LIMITS.lines + 1);
  const counts = new Map<string, number>();
  const count = (what: string, line: number): void => {
    const n = (counts.get(what) ?? 0) + 1;
    if (n > LIMITS.phases) throw what === 'checks' ? tooMany('checks', LIMITS.phases, line) : tooManyPhases(line);
    counts.set(what, n);
  };
  let scope: { level: number; boxes: 'steps' | 'checks' } | undefined;
  let margin = Infinity;
  let closer: string | undefined;
  for (const [index, line] of lines.entries()) {
    const indent = PLAIN_BOX.exec(line)?.[1]?.length;
    if (closer) {
      if (line.includes(closer)) closer = undefined;
    } else if (line.startsWith('#')) {
      const level = line.search(/[^#]|$/);
      const isUnit = /^#+ \[[ xX]\] /.test(line) || readUnit(line.slice(level)) !== undefined;
      if (scope && level <= scope.level) scope = undefined;
      if (isUnit) count(`headings of level ${level}`, index + 1);
      if (isUnit || sectionOf(line) === 'checklist') scope ??= { level, boxes: isUnit ? 'steps' : 'checks' };
      margin = Infinity;
    } else if (indent === undefined) {
      if (DEEP.test(line) && !RULE.test(line)) throw tooDeep(index + 1);
      closer = line.includes('<!--') && !line.includes('-->') ? '-->' : /^\s*(`{3,}|~{3,})/.exec(line)?.[1];
    } else if (indent < margin + 2 && scope?.boxes !== 'steps') {
      margin = indent;
      count(scope?.boxes ?? 'boxes', index + 1);
    }
  }
}
