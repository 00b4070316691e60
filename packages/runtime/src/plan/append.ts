import { RalphError } from '../errors.js';
import { encode } from '../text/encoding.js';
import { oneLine, plain } from '../text/words.js';
import { applyEdits, indentAt, lineEnding, type Edit } from './edit.js';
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

/** A new Markdown plan. */
export function planWith(path: string, title: string, addition: Addition): Plan {
  const texts = STYLES.map((style) => `# ${titleIn(style, title)}\n\n${sectionOf(addition, style, '##', '-')}`);
  return firstSound(
    texts.map((text) => Buffer.from(text)),
    path,
    [],
    addition,
  );
}

/** The plan with more phases at its end, and all else as it was. */
export function appendTo(plan: Plan, addition: Addition): Plan {
  const { source, phases } = parsePlan(plan.bytes, plan.path);
  const { text } = source;
  const eol = lineEnding(text);
  // A list would become the steps of a phase that is a heading, or turn such phases into prose.
  const layouts = [
    ['##', '-'],
    ['#', '-'],
    ['#', '##'],
  ] as const;
  const texts = STYLES.flatMap((style) =>
    source.format !== 'markdown'
      ? applyEdits(text, [dataEdit(source, addition, style)])
      : layouts.map(([level, marker]) => {
          const section = sectionOf(addition, style, level, marker).replaceAll('\n', eol);
          return `${text}${text.endsWith(eol) ? '' : eol}${eol}${section}`;
        }),
  );
  return firstSound(
    texts.map((each) => encode({ ...source, text: each })),
    plan.path,
    phases,
    addition,
  );
}

function sectionOf({ heading, intro, context, phases }: Addition, style: Style, level: string, marker: string): string {
  const quoted = (text = '', indent = ''): string[] =>
    text.trim() ? linesOf(text).map((line) => `${indent}${style.quote}${line}`.trimEnd()) : [];
  const items = phases.flatMap(({ id, title, text, done }) => [
    `${marker} [${done ? 'x' : ' '}] ${id}: ${titleIn(style, title)}`,
    ...quoted(text, marker === '-' ? '  ' : ''),
  ]);
  const blocks = [`${level} ${heading}`, intro, quoted(context).join('\n'), items.join('\n')];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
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
function firstSound(files: readonly Buffer[], path: string, before: readonly Phase[], { phases }: Addition): Plan {
  const wanted = [...before.map(outlineOf), ...phases.map(({ id, done = false }) => outlineOf({ key: id, done }))];
  let fault = '';
  for (const bytes of files) {
    try {
      const plan = parsePlan(bytes, path);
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
function outlineOf({ id, position, line, title, description, flow, section, ...rest }: Partial<Phase>): string {
  const isSet = (value: unknown): boolean =>
    typeof value === 'object' && value !== null ? Object.values(value).some(isSet) : Boolean(value);
  const fields = Object.entries(rest).filter(([, value]) => isSet(value));
  return JSON.stringify(fields.sort(([a], [b]) => a.localeCompare(b)));
}
