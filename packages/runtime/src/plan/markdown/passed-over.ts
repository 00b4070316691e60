import { count } from '../../text/words.js';
import type { Entry, Warning } from '../reading.js';
import { describeHiding, type Document } from './document.js';
import { nameOf, type Heading } from './headings.js';
import { readLabel, readStage, readUnit, kindOf, sectionOf } from './label.js';
import { NameIndex, type Name } from './names.js';
import { findTaskTables } from './task-table.js';
import type { Line } from './line.js';

const SIGN = /^(?:>\s*(?:[-*+]|\d+\.)\s+)?(?:\[[ xX]?\]|[☐☑☒⬜🔲✅⏳🚧]\ufe0f?|TODO:)\s*\S/u;
const DONE = /^[☑☒✅]/u;

/** A task that is marked in a way that Ralph cannot tick, as `☐ Title` is. */
export function isSignedTask(line: Line): boolean {
  return (line.kind === 'text' || line.kind === 'item') && SIGN.test(line.text.slice(0, 40));
}

/** Whether a name stands for work that the plan has already: a phase, or a heading over some. */
export function restatement(
  { headings }: Document,
  phases: readonly (Name & { line: number })[],
): (name: Name, line: number) => boolean {
  const named = new NameIndex(phases, (phase) => phase);
  const holders = new Set(phases.flatMap(({ line }) => headings.over(line)));
  return (name, line) => named.find(name) !== undefined || holders.has(headings.named(name, line) as Heading);
}

/** What looks like tasks in the prose, where that is much beside the phases that were read. */
export function passedOver(document: Document, prose: readonly Line[], entries: readonly Entry[]): Warning[] {
  const { headings, hidings } = document;
  const isMuch = (n: number, least: number): boolean => n >= least && 3 * n >= entries.length;
  const open = prose.filter((line) => !headings.over(line.number).some((each) => sectionOf(each.line.text)));
  const phases = entries.map(({ id, content: { title, line } }) => ({ id, title, line }));
  let restates: ReturnType<typeof restatement> | undefined;
  const isNew = (name: Name, line: number): boolean => !(restates ??= restatement(document, phases))(name, line);
  const warn = (lines: readonly Line[], noun: string, remedy: string): Warning[] =>
    lines
      .slice(0, 1)
      .map(({ number }) => ({ line: number, text: `passed over ${count(lines.length, noun)}. ${remedy}` }));

  const tables = findTaskTables(open).flatMap(({ table, namesWork, tasks, fault }): Warning[] => {
    const rows = tasks.filter(({ label, line }) => isNew(label, line.number)).length;
    const isWork = namesWork || (!fault && tasks.some(({ status }) => status?.state === 'open'));
    if (!isWork || 2 * rows <= tasks.length || !isMuch(rows, 2)) return [];
    const why = fault ? `${fault.message}. ${fault.remedy}` : 'the plan is another list. Give each row a box there.';
    return [
      { line: fault?.line ?? table.header.line.number, text: `passed over a table of ${count(rows, 'task')}: ${why}` },
    ];
  });

  const holders = new Set(entries.flatMap(({ content }) => headings.over(content.line)));
  const bare = open.filter((line) => {
    const [heading] = line.kind === 'heading' ? headings.over(line.number) : [];
    if (!heading || holders.has(heading)) return false;
    const unit = readUnit(line.text);
    const isWork = unit ? kindOf(unit) === 'task' : readStage(line.text) !== undefined;
    return isWork && isNew(nameOf(heading), line.number);
  });
  const headed = isMuch(bare.length, 2) ? bare : [];
  const boxes = open.filter((line) => line.box && isNew(readLabel(line.text), line.number));
  const signed = open.filter((line) => !line.box && isSignedTask(line));
  const isSigned = isMuch(signed.length, 3) && !signed.every(({ text }) => DONE.test(text));
  const isInPhase = (offset = -1): boolean => entries.some(({ span }) => offset >= span.start && offset < span.end);
  const hidden = hidings.filter(
    ({ boxes, line }) => boxes >= 3 && boxes > entries.length && !isInPhase(document.lines[line - 1]?.start),
  );
  return [
    ...tables,
    ...warn(boxes, 'box', 'They are not in the list that Ralph reads; move them there if they are work.'),
    ...warn(headed, 'heading', 'They name work, but the plan does not list it; add it if it is to be done.'),
    ...warn(isSigned ? signed : [], 'line', 'They look like tasks; start each with "- [ ]" if it is one.'),
    ...hidden.map((hiding) => ({
      line: hiding.line,
      text: `passed over: ${describeHiding(hiding)}. Move them out if they are work.`,
    })),
  ];
}
