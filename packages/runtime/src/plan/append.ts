import { RalphError } from '../errors.js';
import { encode } from '../text/encoding.js';
import { oneLine, plain } from '../text/words.js';
import { applyEdits, indentAt, lineEnding, type Edit } from './edit.js';
import { feedbackOf } from './origins.js';
import type { Phase, Plan, Source } from './plan.js';
import { parsePlan } from './read.js';

/** Phases whose words come from outside the repository. None of those words is ever read as structure. */
export interface Addition {
  /** Ralph's own words, like `intro`. */
  heading: string;
  intro?: string;
  /** What the phases have in common. */
  context?: string;
  phases: readonly NewPhase[];
}

export interface NewPhase {
  /** Such as `#12.1` or `REVIEW-7`. */
  id: string;
  title: string;
  text?: string;
  done?: boolean;
}

/** Each style keeps less of a text's form than the one before, and so gives a reader less to mistake. */
const STYLES = [
  { title: (text: string) => text.replace(/<!--|~~|^\[|\|/g, ' '), quote: '> ' },
  { title: (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, ' '), quote: '> · ' },
];
type Style = (typeof STYLES)[number];

/** Writes phases in one of the dialects of Markdown plans. `before` is the number of those that the plan has. */
type Dialect = (phases: readonly NewPhase[], style: Style, before: number) => string[];

const asList: Dialect = (phases, style) =>
  phases.flatMap((phase) => [`- ${boxed(phase, style)}`, ...quoted(phase.text, style).map((line) => `  ${line}`)]);
const asHeadings: Dialect = (phases, style) =>
  phases.flatMap((phase) => [`## ${boxed(phase, style)}`, ...quoted(phase.text, style)]);
const asStages: Dialect = (phases, style, before) =>
  phases.flatMap(({ id, title, text }, at) => [
    `## Phase ${before + at + 1}: ${id} ${titleIn(style, title)}`,
    ...quoted(text, style),
  ]);
const asTable: Dialect = (phases, style) => [
  '| ID | Task | Status | Details |',
  '| --- | --- | --- | --- |',
  ...phases.map(({ id, title, text = '' }) => {
    const details = linesOf(text).join('<br>').replaceAll('|', '¦').replaceAll('<!--', '<! --');
    return `| ${id} | ${titleIn(style, title)} | todo | ${details} |`;
  }),
];
const asElements: Dialect = (phases, style) =>
  phases.flatMap(({ id, title, text }) => [
    `<task id="${id}">`,
    `<name>${titleIn(style, title).replaceAll('<', '&lt;')}</name>`,
    ...quoted(text, style).map((line) => line.replaceAll('<', '&lt;')),
    '</task>',
  ]);

/** Each with the level of its heading. A list would become the steps of some plans, and turn others into prose. */
const LAYOUTS = [
  ['##', asList],
  ['#', asList],
  ['#', asHeadings],
  ['#', asStages],
  ['##', asTable],
  ['##', asElements],
] as const;

/** A new Markdown plan. */
export function planWith(path: string, title: string, addition: Addition): Plan {
  function* files(): Generator<Buffer> {
    for (const style of STYLES)
      yield Buffer.from(`# ${titleIn(style, title)}\n\n${sectionOf(addition, style, LAYOUTS[0], 0)}`);
  }
  return firstSound(files(), path, [], addition);
}

/** The plan with more phases at its end, and all else as it was. */
export function appendTo(plan: Plan, addition: Addition): Plan {
  const { tag } = plan.source;
  const { source, phases } = parsePlan(plan.bytes, plan.path, tag);
  const { text, format } = source;
  const eol = lineEnding(text);
  function* files(): Generator<Buffer> {
    for (const style of STYLES) {
      if (format !== 'markdown')
        yield encode({ ...source, text: applyEdits(text, [dataEdit(source, addition, style)]) });
      for (const layout of format === 'markdown' ? LAYOUTS : []) {
        const section = sectionOf(addition, style, layout, phases.length).replaceAll('\n', eol);
        yield encode({ ...source, text: `${text}${text.endsWith(eol) ? '' : eol}${eol}${section}` });
      }
    }
  }
  return firstSound(files(), plan.path, phases, addition, tag);
}

function sectionOf(
  addition: Addition,
  style: Style,
  [level, dialect]: (typeof LAYOUTS)[number],
  before: number,
): string {
  const { heading, intro, context, phases } = addition;
  const blocks = [
    `${level} ${heading}`,
    intro,
    quoted(context, style).join('\n'),
    dialect(phases, style, before).join('\n'),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function boxed({ id, title, done }: NewPhase, style: Style): string {
  return `[${done ? 'x' : ' '}] ${id}: ${titleIn(style, title)}`;
}

function quoted(text: string | undefined, { quote }: Style): string[] {
  return text?.trim() ? linesOf(text).map((line) => `${quote}${line}`.trimEnd()) : [];
}

/** JSON is YAML too. A phase with no flag is open, and gets the file's own flag when it is ticked. */
function dataEdit({ text, spans }: Source, { phases }: Addition, style: Style): Edit {
  const { start = 0, end: after = 0 } = spans.at(-1) ?? {};
  const end = text.slice(0, after).trimEnd().length;
  const dash = /^ *- +/.exec(text.slice(text.lastIndexOf('\n', start) + 1, end))?.[0];
  const indent = dash ?? indentAt(text, start);
  const gap = indent === undefined ? ' ' : lineEnding(text) + indent;
  const objects = phases.map(({ id, title, text: description = '' }) => {
    const fields = { id, title: titleIn(style, title), description: linesOf(description).join('\n') };
    return dash ? gap + JSON.stringify(fields) : `,${gap}${JSON.stringify(fields, null, 2).replaceAll('\n', gap)}`;
  });
  return { start: end, end, text: objects.join('') };
}

function titleIn(style: Style, title: string): string {
  return oneLine(style.title(oneLine(title, 1000)), 200) || 'Untitled';
}

function linesOf(text: string): string[] {
  return plain(text.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
    .replace(/^\s*\n/, '')
    .trimEnd()
    .split('\n');
}

/** The reader is the judge: it must find the old phases as they were, and new ones that hold nothing but words. */
function firstSound(
  files: Iterable<Buffer>,
  path: string,
  before: readonly Phase[],
  { phases }: Addition,
  tag?: string,
): Plan {
  const wanted = [...before.map(outlineOf), ...phases.map(({ id, done = false }) => outlineOf({ key: id, done }))];
  let fault = '';
  for (const bytes of files) {
    try {
      const plan = parsePlan(bytes, path, tag);
      if (plan.phases.map(outlineOf).join('\n') === wanted.join('\n')) return plan;
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      fault = ` ${error.message}`;
    }
  }
  throw new RalphError(
    `No phases can be added to ${path} without changing how it reads.${fault}`,
    'Write its phases as a list with boxes, or add the new ones yourself.',
  );
}

/** All of a phase but its words and its place, so a directive that is added to `Phase` is compared too. */
function outlineOf({
  key = '',
  id,
  position,
  line,
  title = '',
  description,
  flow,
  section,
  ...rest
}: Partial<Phase>): string {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.values(value).some(isSet) : Boolean(value);
  const fields = Object.entries({ ...rest, key: feedbackOf({ key, title }) ?? key }).filter(([, value]) =>
    isSet(value),
  );
  return JSON.stringify(fields.sort(([a], [b]) => a.localeCompare(b)));
}
