import { RalphError } from '../errors.js';
import { encode } from '../text/encoding.js';
import { oneLine, plain } from '../text/words.js';
import { applyEdits, insertion, lineEnding } from './edit.js';
import { feedbackOf } from './origins.js';
import type { Phase, Plan, Source } from './plan.js';
import { parseAgain, tryPlan } from './read.js';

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
type Layout = (typeof LAYOUTS)[number];

/** A new Markdown plan. */
export function planWith(path: string, title: string, addition: Addition): Plan {
  const texts = STYLES.map((style) => `# ${titleIn(style, title)}\n\n${sectionOf(addition, style, LAYOUTS[0], 0)}`);
  return firstSound(texts, path, { bom: null, phases: [] }, addition);
}

/** The plan with more phases at its end, and all else as it was. */
export function appendTo(plan: Plan, addition: Addition): Plan {
  const { source } = parseAgain(plan, plan.bytes);
  const eol = lineEnding(source.text);
  const start = source.text + eol.repeat(source.text.endsWith(eol) ? 1 : 2);
  const texts = STYLES.flatMap((style) =>
    source.format === 'markdown'
      ? LAYOUTS.map((layout) => start + sectionOf(addition, style, layout, source.phases.length).replaceAll('\n', eol))
      : withObjects(source, addition, style),
  );
  return firstSound(texts, plan.path, source, addition);
}

function sectionOf(addition: Addition, style: Style, [level, dialect]: Layout, before: number): string {
  const { heading, intro, context, phases } = addition;
  const [shared, own] = [quoted(context, style).join('\n'), dialect(phases, style, before).join('\n')];
  return `${[`${level} ${heading}`, intro, shared, own].filter(Boolean).join('\n\n')}\n`;
}

function boxed({ id, title, done }: NewPhase, style: Style): string {
  return `[${done ? 'x' : ' '}] ${id}: ${titleIn(style, title)}`;
}

function quoted(text: string | undefined, { quote }: Style): string[] {
  return text?.trim() ? linesOf(text).map((line) => `${quote}${line}`.trimEnd()) : [];
}

/** JSON is YAML too. A phase with no flag is open, and gets the file's own flag when it is ticked. */
function withObjects(source: Source, { phases }: Addition, style: Style): string {
  const edits = phases.map(({ id, title, text = '' }) => {
    const fields = { id, title: titleIn(style, title), description: linesOf(text).join('\n') };
    return insertion(source, source.phases.at(-1), fields);
  });
  return applyEdits(source.text, edits);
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

/** The first text that reads as the old phases, unchanged, and then new ones that hold nothing but words. */
function firstSound(texts: string[], path: string, old: Pick<Source, 'bom' | 'tag' | 'phases'>, added: Addition): Plan {
  const wanted = [...old.phases, ...added.phases.map(({ id, done }) => ({ key: id, done }))].map(outlineOf);
  let fault = '';
  for (const text of texts) {
    const plan = tryPlan(encode({ ...old, text }), path, old.tag);
    if (plan instanceof RalphError) fault = ` ${plan.message}`;
    else if (plan.phases.map(outlineOf).join('\n') === wanted.join('\n')) return plan;
  }
  throw new RalphError(
    `No phases can be added to ${path} without changing how it reads.${fault}`,
    'Write its phases as a list with boxes, or add the new ones yourself.',
  );
}

const WORDS_AND_PLACE = ['id', 'position', 'line', 'title', 'description', 'flow', 'section'];

/** All of a phase but its words and its place, so a directive that is added to `Phase` is compared too. */
function outlineOf({ key = '', title = '', ...phase }: Partial<Phase>): string {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.values(value).some(isSet) : Boolean(value);
  const fields = Object.entries(phase).filter(([name, value]) => !WORDS_AND_PLACE.includes(name) && isSet(value));
  return JSON.stringify([feedbackOf({ key, title }) ?? key, fields.sort(([a], [b]) => a.localeCompare(b))]);
}
