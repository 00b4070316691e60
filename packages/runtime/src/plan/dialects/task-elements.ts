import { oneLine } from '../../text/words.js';
import { readLabel } from '../markdown/label.js';
import { outline } from '../markdown/outline.js';
import { asProse, readingOf } from '../markdown/reading.js';
import { Refusal, type Entry, type Reading } from '../reading.js';
import { isPostponed, stateNamed, toggling } from '../status.js';
import type { Line } from '../markdown/line.js';
import type { PlanText } from '../markdown/document.js';

const OPENING = /^\s*<task(?=[\s>])[^>]{0,500}(?=>)/i;
const CHECKLIST = /^<(\/?)(?:verification|success_criteria)>$/i;

/** Markdown with `<task>` elements, as GSD writes it. They have no mark, so a tick adds `status="done"`. */
export function readTaskElements(file: PlanText): Reading | undefined {
  const document = file.markdown();
  const opens = (line: Line): boolean => line.kind === 'text' && OPENING.test(line.raw);
  if (!document.lines.some(opens) || !/<name>/i.test(file.text)) return undefined;

  const [tasks, checks, others]: [[Line, ...Line[]][], Line[], Line[]] = [[], [], []];
  let [open, isCheck]: [[Line, ...Line[]] | undefined, boolean] = [undefined, false];
  for (const line of document.lines) {
    const boundary = CHECKLIST.exec(line.text);
    if (opens(line)) {
      if (open) break;
      tasks.push((open = [line]));
    } else if (open) open.push(line);
    else if (boundary) isCheck = !boundary[1];
    else if (!/^<\/?tasks>$/i.test(line.text)) (isCheck ? checks : others).push(line);
    if (/<\/task>\s*$/i.test(line.raw)) open = undefined;
  }
  if (open) throw new Refusal(open[0].number, 'a <task> that is never closed', 'End it with </task>.');
  const rest = asProse(outline(others));
  return readingOf(document, { ...rest, checklist: [...rest.checklist, ...checks], entries: tasks.map(entryOf) });
}

function entryOf(lines: [Line, ...Line[]]): Entry {
  const [head, last = head] = [lines[0], lines.at(-1)];
  const tag = OPENING.exec(head.raw)?.[0] ?? '';
  const whole = lines.map(({ raw }) => raw).join('\n');
  let rest = whole.slice(tag.length + 1, whole.lastIndexOf('<'));
  const take = (name: string): string => {
    const [from, to] = [rest.search(new RegExp(`<${name}>`, 'i')), rest.search(new RegExp(`</${name}>`, 'i'))];
    if (from < 0 || to < from) return '';
    const text = rest.slice(from + name.length + 2, to);
    rest = rest.slice(0, from) + rest.slice(to + name.length + 3);
    return text.trim();
  };
  const attribute = (name: string): RegExpExecArray | null =>
    new RegExp(`\\s${name}=["'“‘]([^"'”’]*)["'”’]`, 'i').exec(tag);

  // A checkpoint is a step for a person.
  const type = attribute('type')?.[1] ?? '';
  const isCheckpoint = type.startsWith('checkpoint');
  const label = readLabel(oneLine(take('name'), 1000) || (isCheckpoint ? type : ''));
  if (!label.title) throw new Refusal(head.number, 'a <task> with no name', 'Give it a <name>.');
  const [criterion, action, status] = [take('done'), take('action'), attribute('status')];
  const state = stateNamed(status?.[1] ?? '');
  if (!state) throw new Refusal(head.number, `cannot tell whether${status?.[0]} means done`, 'Use "todo" or "done".');

  const done = state === 'done';
  const start = head.start + (status?.index ?? tag.length);
  const flip = [{ start, end: start + (status?.[0].length ?? 0), text: done ? '' : ' status="done"' }];
  // What <verify> holds is as often a sentence as a command, so it goes to the agent like the other elements.
  const description = [label.description, action, rest.replace(/^\s+/gm, '').trim()].filter(Boolean).join('\n');
  const criteria = criterion ? [oneLine(criterion, Infinity)] : [];
  const optional = isCheckpoint || isPostponed(state);
  return {
    id: attribute('id')?.[1] ?? label.id,
    number: label.ordinal,
    numberedId: !attribute('id') && label.ordinal !== undefined,
    // A mark can only tick an element or untick it.
    state: state === 'doing' ? 'open' : state,
    content: { line: head.number, title: label.title, description, criteria },
    span: { start: head.start, end: last.end, marks: toggling(done, flip), optional },
  };
}
