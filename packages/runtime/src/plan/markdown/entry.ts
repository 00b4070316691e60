import { oneLine } from '../../text/words.js';
import { onlyOne, readAllowances, readMeasure, readMigration, readPaths, readTier, unquote } from '../directives.js';
import type { Edit } from '../edit.js';
import type { Phase, PhaseSpan } from '../plan.js';
import type { Entry, Need } from '../reading.js';
import { Refusal } from '../refusal.js';
import { isPutOff, sectionOf } from './label.js';
import type { Box, Line } from './line.js';
import { hasBoxes, type Candidate } from './outline.js';
import { readStamp, type Stamp } from './stamp.js';

/** An item beneath a phase, with the lines that continue it. */
interface Item {
  line: Line;
  /** The end of the line above it, and of its own last line. */
  from: number;
  to: number;
  text: string;
  optional: boolean;
}

const DIRECTIVE = /^(verify|files|depends on|tier|allow):\s*/;
/** These are directives only where the value has the right form. */
const MAYBE_DIRECTIVE = /^(project|measure|migration):\s*(.+)/;
/** A line that heads a list: `**Out of scope:**`. */
const LABEL = /^(?:[^:]{1,60}:[*_]*|\*\*[^*]{1,60}\*\*)$/;

export function readEntry(candidate: Candidate): Entry {
  const { head, label, number, section, body } = candidate;
  const stamp = hasBoxes(candidate) ? undefined : readStamp(head, body);
  const { items, paragraphs } = readBody(head, stamp ? body.filter((line) => line !== stamp.line) : body);
  const steps = items.flatMap(({ line, text, optional }) => (line.box ? { box: line.box, text, optional } : []));
  const required = steps.filter((step) => !step.optional).map((step) => step.box);
  const isTicked = head.box?.done === true || (required.length > 0 && required.every((box) => box.done));
  const done = stamp?.done ?? isTicked;
  const { needs, disarm, ...directives } = readBullets(items.filter((item) => !item.line.box));
  const description = [label.description, ...paragraphs].join('\n').trim();
  const title = label.title || oneLine(description);
  if (!title) throw new Refusal(head.number, 'a box with no text', 'Say what the phase is, or delete the line.');

  return {
    id: label.id,
    number,
    numberedId: label.number !== undefined,
    needs,
    content: {
      line: head.number,
      title,
      description,
      done,
      doing: false,
      parallel: label.parallel,
      steps: steps.map(({ box, text, optional }) => ({ text, done: box.done, optional })),
      ...directives,
    },
    span: {
      start: head.start,
      end: endOf(body.findLast((line) => line.kind !== 'blank') ?? head),
      marks: stamp ? restamp(stamp) : marksOf(head, required, done),
      disarm,
      optional: head.box?.optional === true || isPutOff(section),
    },
  };
}

function readBody(head: Line, body: readonly Line[]): { items: Item[]; paragraphs: string[] } {
  const items: Item[] = [];
  const paragraphs: string[] = [];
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
      else paragraphs.push(`- ${line.text}`);
    } else if (line.kind === 'item') {
      open = { line, from: line.start - line.gap, to: endOf(line), text: line.text, optional };
      items.push(open);
      ancestors.push(open);
    } else if (open && line.kind === 'text' && line.indent > open.line.indent) {
      open.text += ` ${line.text}`;
      open.to = endOf(line);
    } else {
      open = undefined;
      const text = line.kind === 'code' ? ' '.repeat(Math.max(0, line.indent - margin)) + line.text : line.text;
      if (text || paragraphs.at(-1)) paragraphs.push(text);
    }
  }
  return { items, paragraphs };
}

type Bullets = Pick<Phase, 'criteria' | 'verify' | 'files' | 'tier' | 'allow' | 'project' | 'measure' | 'migration'> & {
  needs?: Need[];
  disarm: Edit[];
};

function readBullets(items: readonly Item[]): Bullets {
  const [criteria, verify, files]: [string[], string[], string[][]] = [[], [], []];
  const found: Omit<Bullets, 'files'> = {
    criteria,
    verify,
    allow: { checkChanges: false, failingChecks: false },
    disarm: [],
  };
  for (const { line, text, from, to } of items) {
    const [prefix = '', name] = DIRECTIVE.exec(text) ?? [];
    const value = text.slice(prefix.length);
    const allowances = name === 'allow' ? readAllowances(value) : undefined;
    const [, maybe, rest = ''] = MAYBE_DIRECTIVE.exec(text) ?? [];
    const measure = maybe === 'measure' ? readMeasure(rest) : undefined;
    const migration = maybe === 'migration' ? readMigration(rest) : undefined;
    if (maybe === 'project') found.project ??= unquote(rest);
    if (name && name !== 'depends on' && !unquote(value)) {
      throw new Refusal(line.number, `"${name}:" has no value`, 'Write the value on the same line.');
    }
    if (name === 'verify') verify.push(unquote(value));
    else if (name === 'files') files.push(readPaths(value));
    else if (name === 'depends on') (found.needs ??= []).push({ text: value, line: line.number });
    else if (name === 'tier') found.tier = readTier(value, line.number);
    else if (allowances) for (const allowance of allowances) found.allow[allowance] = true;
    else if (measure) found.measure = onlyOne('measure', found.measure, measure, line.number);
    else if (migration) found.migration = onlyOne('migration', found.migration, migration, line.number);
    else if (text) criteria.push(text);
    if (name === 'verify' || allowances || measure || migration) found.disarm.push({ start: from, end: to, text: '' });
  }
  return { ...found, files: files.flat() };
}

function marksOf(head: Line, required: readonly Box[], done: boolean): PhaseSpan['marks'] {
  const boxes = head.box ? [head.box, ...required] : required;
  const flips = boxes
    .filter((box) => box.done === done)
    .map(({ start, end }) => ({ start, end, text: done ? ' ' : 'x' }));
  if (done) return { done: [], open: flips };
  // A heading with no box to tick gets one.
  const at = head.start + (/^\s*#*\s*/.exec(head.raw)?.[0].length ?? 0);
  return { open: [], done: boxes.length > 0 ? flips : [{ start: at, end: at, text: '[x] ' }] };
}

function restamp({ done, flips }: Stamp): PhaseSpan['marks'] {
  return done ? { done: [], open: flips } : { done: flips, open: [] };
}

function endOf(line: Line): number {
  return line.start + line.raw.length;
}
