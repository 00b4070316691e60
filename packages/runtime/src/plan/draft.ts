import { RalphError } from '../errors.js';
import { oneLine } from '../text/words.js';
import { readDocument } from './markdown/document.js';
import type { Plan } from './plan.js';
import { planOf, tryPlan } from './read.js';
import { located, type Entry, type Reading } from './reading.js';
import { template, VERIFICATION } from './template.js';
import type { Line } from './markdown/line.js';

/** The PRD.md that `init` writes: a template, or the user's text as a plan that can be run. */
export function draftPlan(name: string, text = ''): string {
  const heading = oneLine(name);
  if (!text.trim()) return template(heading);
  const { lines } = located('the text for the plan', () => readDocument(text));
  // A plan with a fault is kept too: the run names the line, where wrapping it would bury its phases.
  if (lines.some((line) => line.box) || isPlan(text)) return text.endsWith('\n') ? text : `${text}\n`;

  const written = lines.filter((line) => line.kind !== 'blank');
  const margin = written.find((line) => line.kind === 'item')?.indent ?? 0;
  const isPhase = (line: Line): boolean => line.kind === 'item' && line.indent < margin + 2;
  const first = written.findIndex(isPhase);
  const isList =
    first >= 0 &&
    first <= 2 &&
    written.slice(first).every((line) => (isPhase(line) ? line.text !== '' : line.indent > margin));
  if (!isList) return onePhase(heading, text);

  let number = 0;
  const intro = written.slice(0, first).map((line) => `${line.raw}\n\n`);
  const phases = written
    .slice(first)
    .map((line) =>
      isPhase(line) ? `${++number}. [ ] ${line.text}` : `${' '.repeat(line.indent - margin + 1)}${line.raw.trim()}`,
    );
  const top = written[0]?.kind === 'heading' ? '' : `# ${heading}\n\n`;
  const draft = `${top}${intro.join('')}## Phases\n\n${phases.join('\n')}\n\n${VERIFICATION}`;
  return isPlan(draft) ? draft : onePhase(heading, text);
}

/** Prompt mode's plan. No file stands behind it, so its bytes never change. */
export function promptPlan(text: string): Plan {
  const title = titleOf(text);
  const span = { start: 0, end: text.length, marks: { done: [], open: [] } };
  const entries: Entry[] = [{ state: 'open', content: { line: 1, title, description: text }, span }];
  const reading: Reading = { format: 'markdown', title, entries, goal: [], prose: [], checklist: [], warnings: [] };
  return planOf('prompt', Buffer.from(text), { text, bom: null }, reading);
}

/** Longer prose is quoted beneath the phase, so that none of it is taken for a heading or a directive. */
function onePhase(heading: string, text: string): string {
  const lines = text.trim().split(/\r\n?|\n/);
  const wrap = (phase: string): string => `# ${heading}\n\n## Phases\n\n1. [ ] ${phase}\n\n${VERIFICATION}`;
  if (lines.length === 1 && isPlan(wrap(text.trim()))) return wrap(text.trim());
  return wrap([titleOf(text), ...lines.map((line) => `   > ${line}`.trimEnd())].join('\n'));
}

function titleOf(text: string): string {
  const line = text.split(/\r\n?|\n/).find((candidate) => /[\p{L}\p{N}]/u.test(candidate)) ?? '';
  return oneLine(line.replace(/^[\s#>]+/, ''), 72) || 'The task';
}

function isPlan(text: string): boolean {
  return !(tryPlan(Buffer.from(text), 'PRD.md') instanceof RalphError);
}
