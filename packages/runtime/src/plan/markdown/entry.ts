import { oneLine } from '../../text/words.js';
import { COMMANDS, NO_ALLOWANCES, readAllowances, readCommand, readPaths, readTier, unquote } from '../directives.js';
import type { Edit, Marks, Phase } from '../plan.js';
import { Refusal, type Entry, type Need } from '../reading.js';
import { toggling } from '../status.js';
import { isPutOff, sectionOf, type Label } from './label.js';
import { hasBoxes, type Candidate } from './outline.js';
import { readStamp } from './stamp.js';
import type { Box, Line } from './line.js';

/** An item beneath a phase, with the lines that continue it. */
interface Item {
  line: Line;
  /** The end of its last line. */
  end: number;
  text: string;
  optional: boolean;
  nested: boolean;
}

const DIRECTIVE = /^(verify|files|depends on|tier|allow):\s*/;
/** These are directives only where the value has the right form. */
const MAYBE_DIRECTIVE = /^(project|measure|migration|codemod):\s*(?=.)/;
/** A line that heads a list: `**Out of scope:**`. */
const LABEL = /^(?:[^:]{1,60}:[*_]*|\*\*[^*]{1,60}\*\*)$/;

export function readEntry(candidate: Candidate): Entry {
  const { head, label, number, section, body, details = [] } = candidate;
  const stamp = head.box || hasBoxes(body) ? undefined : readStamp(head, body);
  const parts = [
    ...readBody(head, stamp ? body.filter((line) => line !== stamp.line) : body),
    ...readBody(head, details),
  ];
  const items = parts.filter((part) => typeof part !== 'string');
  const paragraphs = withoutGaps(parts.filter((part) => typeof part === 'string'));
  const steps = items.flatMap(({ line, text, optional }) => (line.box ? { box: line.box, text, optional } : []));
  const required = steps.filter((step) => !step.optional).map((step) => step.box);
  const isTicked = head.box?.done === true || (required.length > 0 && required.every((box) => box.done));
  const done = stamp?.done ?? isTicked;
  const { needs, disarm, ...directives } = readBullets(items.filter((item) => !item.line.box));
  const description = describe(label, paragraphs);
  const title = label.title || oneLine(description);
  if (!title) throw new Refusal(head.number, 'a box with no text', 'Say what the phase is, or delete the line.');

  return {
    id: label.id,
    number: number ?? label.ordinal,
    numberedId: label.number !== undefined,
    key: label.stored && keyOf(label.stored, paragraphs),
    needs,
    state: done ? 'done' : head.box?.struck ? 'cancelled' : 'open',
    content: {
      line: head.number,
      title,
      description,
      parallel: label.parallel,
      steps: steps.map(({ box, text, optional }) => ({ text, done: box.done, optional })),
      flow: flowOf(label.description, parts, directives.criteria),
      ...directives,
    },
    span: {
      start: candidate.start ?? head.start,
      end: (body.findLast((line) => line.kind !== 'blank') ?? head).end,
      marks: stamp?.marks ?? marksOf(head, required, done),
      disarm,
      optional: head.box?.optional === true || isPutOff(section),
    },
  };
}

function describe({ description }: Label, paragraphs: readonly string[]): string {
  return [description, ...paragraphs].join('\n').trim();
}

function keyOf(label: Label, paragraphs: readonly string[]): Entry['key'] {
  const { id, number, title } = label;
  return id && !number ? { name: id, detail: title } : { name: title, detail: describe(label, paragraphs) };
}

export function hasDirectives(lines: readonly Line[]): boolean {
  return lines.some(({ kind, text }) => kind === 'item' && (DIRECTIVE.test(text) || MAYBE_DIRECTIVE.test(text)));
}

/** The items and the other lines, in the order written. */
function readBody(head: Line, body: readonly Line[]): (Item | string)[] {
  const parts: (Item | string)[] = [];
  const margin = head.kind === 'heading' ? 0 : head.indent + head.marker.length + 1;
  let ancestors: Item[] = [];
  let open: Item | undefined;
  let [underHeading, underLabel] = [false, false];
  for (const line of body) {
    const isLabel = line.kind === 'heading' || (line.kind === 'text' && LABEL.test(line.text));
    if (isLabel) underLabel = isPutOff(sectionOf(line.text));
    if (line.kind === 'heading') underHeading = underLabel;
    if (isLabel || line.kind === 'item') ancestors = ancestors.filter((item) => item.line.indent + 2 <= line.indent);
    const parent = ancestors.at(-1);
    const optional = underHeading || line.box?.optional === true || parent?.optional === true;
    if (line.kind === 'item' && !line.box && (optional || underLabel) && !DIRECTIVE.test(line.text)) {
      // What need not be done is no criterion. It stays with its step, or under its heading.
      open = parent?.line.box ? parent : undefined;
      if (open) open.text += `; ${line.text}`;
      else parts.push(`- ${line.text}`);
    } else if (line.kind === 'item') {
      open = { line, end: line.end, text: line.text, optional, nested: parent !== undefined };
      parts.push(open);
      ancestors.push(open);
    } else if (open && line.kind === 'text' && line.indent > open.line.indent) {
      open.text += ` ${line.text}`;
      open.end = line.end;
    } else {
      open = undefined;
      parts.push(line.kind === 'code' ? ' '.repeat(Math.max(0, line.indent - margin)) + line.text : line.text);
    }
  }
  return parts;
}

/** With no blank line first, and no two in a row. */
function withoutGaps<T>(lines: readonly T[]): T[] {
  return lines.filter((line, at) => line !== '' || (at > 0 && lines[at - 1] !== ''));
}

/** Nothing where the text, the criteria and the steps come in that order anyway. */
function flowOf(lead: string, parts: readonly (Item | string)[], criteria: readonly string[]): Phase['flow'] {
  if (parts.every((part) => typeof part !== 'string' && !part.line.box)) return undefined;
  const isCriterion = new Set(criteria);
  const flow: (string | number)[] = [lead];
  let [steps, latest, isMixed, isLeftOut] = [0, 0, false, false];
  const add = (line: string | number, rank: number): void => {
    flow.push(line);
    isMixed ||= line !== '' && rank < latest;
    latest = Math.max(latest, rank);
  };
  for (const part of parts) {
    if (typeof part === 'string') {
      // The code after an optional step would seem to belong to the one before.
      if (!isLeftOut) add(part, 0);
    } else if (part.line.box) {
      isLeftOut = part.optional;
      if (!isLeftOut) add(steps, 2);
      steps++;
    } else if (isCriterion.has(part.text)) {
      isLeftOut = false;
      add(`${part.nested ? '  ' : ''}${/^\d/.test(part.line.marker) ? part.line.marker : '-'} ${part.text}`, 1);
    }
  }
  return isMixed ? withoutGaps(flow) : undefined;
}

type Bullets = Partial<Phase> & { criteria: string[]; needs?: Need[]; disarm: Edit[] };

function readBullets(items: readonly Item[]): Bullets {
  const [verify, files]: [string[], string[][]] = [[], []];
  const allow = { ...NO_ALLOWANCES };
  const found: Bullets = { criteria: [], disarm: [] };
  for (const { line, text, end } of items) {
    const [prefix = '', name] = DIRECTIVE.exec(text) ?? MAYBE_DIRECTIVE.exec(text) ?? [];
    const value = text.slice(prefix.length);
    const allowances = name === 'allow' ? readAllowances(value) : undefined;
    const kind = COMMANDS.find((each) => each === name);
    const command = kind && readCommand(kind, value);
    if (name === 'project') found.project ??= unquote(value);
    if (name !== 'depends on' && DIRECTIVE.test(text) && !unquote(value)) {
      throw new Refusal(line.number, `"${name}:" has no value`, 'Write the value on the same line.');
    }
    if (command && (found[kind] ?? command) !== command) {
      throw new Refusal(
        line.number,
        `a second "${kind}:" in one phase`,
        'Keep one of them, or split the phase in two.',
      );
    }
    if (name === 'verify') verify.push(unquote(value));
    else if (name === 'files') files.push(readPaths(value));
    else if (name === 'depends on') (found.needs ??= []).push({ text: value, line: line.number });
    else if (name === 'tier') found.tier = readTier(value, line.number);
    else if (allowances) for (const allowance of allowances) allow[allowance] = true;
    else if (command) found[kind] = command;
    else if (text) found.criteria.push(text);
    if (name === 'verify' || allowances || command) found.disarm.push({ start: line.start - line.gap, end, text: '' });
  }
  return { ...found, verify, files: files.flat(), allow };
}

function marksOf(head: Line, required: readonly Box[], done: boolean): Marks {
  const boxes = head.box ? [head.box, ...required] : required;
  if (boxes.length > 0) return toggling(done, boxes.filter((box) => box.done === done).map(flip));
  // A heading with no box to tick gets one.
  const at = head.start + (/^\s*#*\s*/.exec(head.raw)?.[0].length ?? 0);
  return toggling(false, [{ start: at, end: at, text: '[x] ' }]);
}

export function flip({ start, end, done }: Box): Edit {
  return { start, end, text: done ? ' ' : 'x' };
}
