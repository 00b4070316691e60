import { oneLine } from '../../text/words.js';
import { withoutStamp } from './stamp.js';

/** The first line of a phase, taken apart. */
export interface Label {
  id?: string;
  /** Set where the id is no more than a number: `2.1`, `Task 3`. */
  number?: string;
  /** The number in an id such as `Step 3`, by which other phases may name it. */
  ordinal?: string;
  parallel: boolean;
  title: string;
  description: string;
  /** The label as split at its first `: `. Stored history goes by that, so keys are made of it. */
  stored?: Label;
}

export type Section = 'checklist' | 'backlog' | 'optional';
export type Kind = 'requirement' | 'story' | 'task';

const BLANK: Label = { parallel: false, title: '', description: '' };
/** Patterns see only this much of a line, so that none can take long. */
const HEAD = 1000;
const GAP = String.raw`(?:[:.)]?\s+(?:[-–—:]\s+)?|[:.]?$)`;
// "S3 bucket" and "UTF-8 names" begin with no id: it takes a usual prefix, a leading zero, or a dash and a colon.
const CODE = String.raw`#\d+|(?:T|US|FR|NFR|REQ|TASK|STORY)-?\d+|[A-Z]{1,10}-?0\d+|(?!UTF|SHA|ISO|RFC|AES)[A-Z]{2,10}-\d+(?=[:：])`;
const OWN_ID = new RegExp(String.raw`^((?:${CODE})(?:\.\d+)*[a-z]?)${GAP}`);
const NUMBER = /^(\d+(?:\.\d+)+(?=\.?:?\s)|\d+(?=[.)]\s))[.)]?:?\s+/;
const COUNT = String.raw`\d+(?:\.\d+)*[a-z]?`;
const STAGES = 'phase|stage|milestone|sprint|session|step';
const UNIT = new RegExp(
  String.raw`^((?:user story|story|task) #?(${COUNT}|N(?: ?[-+] ?\d+)?(?= ?[:.)]|\s+[-–—]\s|$)))${GAP}`,
  'i',
);
const STAGE = new RegExp(String.raw`^((?:${STAGES}) #?(${COUNT}))${GAP}`, 'i');
/** A word that says only what kind of thing follows: `Task: Open the vents`. */
const UNNUMBERED = '(?:sub-?)?task|(?:user )?story|step|phase|item|ticket|to-?do';
const BEFORE_TITLE = new RegExp(
  String.raw`^(?:\p{So}\ufe0f? ?)?(?:${UNNUMBERED}|((?:${STAGES}|(?:user )?story|(?:sub)?task|part|item|week|day) #?(${COUNT}|N(?:[-+]\d+)?)|\d{1,3}(?:\.\d+)?-\d{1,3}|(?:${CODE})(?:\.\d+)*)) ?(?::\s|：)\s*(?=\S)`,
  'iu',
);
const TAG = /^\[([\w-]{1,20}|US\d+(?:[,/+ ]{1,3}US\d+)+)\](?:\s+|(?=\[))/;
const CHECKLIST = /^(?:verification|success criteria|acceptance criteria|definition of done|quality gates?)$/;
const OPTIONAL =
  /^(?:optional|future|backlog|nice to haves?|out of scope|non goals)(?: (?:and|or|for|now|later|optional|future|backlog|post|mvp|v\d+|work|scope|(?:task|item|idea|feature|enhancement|improvement|extra|extension|phase|step|goal|consideration|plan|release|version|iteration)s?))*$/;

export function readLabel(text: string): Label {
  const label = { ...BLANK };
  let rest = dropTags(withoutEmphasis(text.slice(0, HEAD)), label);
  const id = OWN_ID.exec(rest) ?? NUMBER.exec(rest);
  if (id?.[1]) {
    label.id = id[1];
    if (/^\d/.test(id[1])) label.number = id[1];
    rest = dropTags(rest.slice(id[0].length), label);
  }
  const stored = split(label, rest, /`[^`]*`/g, /(?<=.):(?:\s|$)/, text);
  const before = BEFORE_TITLE.exec(rest);
  if (!before && !/[：(]/.test(rest)) return stored;

  const [prefix = '', ownId, ordinal] = before ?? [];
  // In `**Phase 1: Storage** - keep the seeds`, the title ends with the bold text.
  const bold = before && withoutEmphasis(/^\*\*([^*]+)\*\* [-–—] /.exec(text.slice(0, HEAD))?.[1] ?? '');
  const isBold = bold && bold.length > prefix.length && rest.startsWith(bold);
  const named = isBold ? `${bold}:${rest.slice(bold.length + 2)}` : rest;
  const closer = { ...label, id: label.id ?? ownId, ordinal };
  const result = split(
    closer,
    dropTags(named.slice(prefix.length), closer),
    /`[^`]*`|\([^()]*\)/g,
    /(?<=.)(?::(?:\s|$)|：)/,
    text,
  );
  return result.title === stored.title ? stored : { ...result, stored };
}

/** The label of a heading that names a unit of work. Undefined for one that only groups. */
export function readUnit(text: string): Label | undefined {
  const rest = headingText(text);
  const id = OWN_ID.exec(rest) ?? UNIT.exec(rest);
  return id ? titled({ ...BLANK, id: id[1], number: id[2] }, rest.slice(id[0].length), '', text) : undefined;
}

/** The label of a heading such as `Phase 2`, which is a unit of work only where it groups nothing. */
export function readStage(text: string): Label | undefined {
  const rest = headingText(text);
  const id = STAGE.exec(rest);
  return id ? titled({ ...BLANK, id: id[1], ordinal: id[2] }, rest.slice(id[0].length), '', text) : undefined;
}

export function kindOf({ id = '' }: Label): Kind {
  if (/^(?:N?FR|REQ|ADR|AC|SC)-?\d/.test(id)) return 'requirement';
  return /^(?:T-?\d|task)/i.test(id) ? 'task' : 'story';
}

/** What a heading makes of the boxes beneath it. "Optional chaining" is a feature, not an optional section. */
export function sectionOf(heading: string): Section | undefined {
  const text = heading.slice(0, HEAD).toLowerCase();
  const name = (text.replace(/\(.*/, '').match(/\p{L}[\p{L}\d]*/gu) ?? []).join(' ');
  if (CHECKLIST.test(name)) return 'checklist';
  if (name === 'backlog') return 'backlog';
  return OPTIONAL.test(name.replace(/^phase /, '')) || /\((?:optional|future|nice.to.have|out of scope)\)/.test(text)
    ? 'optional'
    : undefined;
}

export function isPutOff(section: Section | undefined): boolean {
  return section === 'optional' || section === 'backlog';
}

export function withoutEmphasis(text: string): string {
  if (!/[*_]/.test(text)) return text;
  // Word boundaries on both sides keep `__init__.py` and `src/**/*.ts` whole.
  const emphasis =
    /(`[^`]*`)|(?<![^\s(["])(\*{1,3}|_{1,3})(?![\s*_/.])((?:(?!\2).)+)(?<![\s/])\2(?=$|[\s:,;!?)\]"]|\.(?!\w))/g;
  return text.replace(
    emphasis,
    (_, code?: string, _signs?: string, inner?: string) => code ?? withoutEmphasis(inner ?? ''),
  );
}

function headingText(text: string): string {
  return withoutEmphasis(withoutStamp(text).slice(0, HEAD))
    .replace(/^(?:\[\w{1,10}\] ?(?=\p{L}))?[^\p{L}\p{N}]*(?:\d+(?:\.\d+)*[.)]?\s+)?/u, '')
    .replace(/^([\w #.-]{1,30}?) ?：/, '$1: ');
}

/** Splits a title from its description at the first colon that is not shielded. */
function split(label: Label, text: string, shielded: RegExp, colon: RegExp, whole: string): Label {
  const at = text.replace(shielded, (part) => '`'.repeat(part.length)).search(colon);
  return titled(label, at < 0 ? text : text.slice(0, at), at < 0 ? '' : text.slice(at + 1), whole);
}

function dropTags(text: string, label: Label): string {
  let rest = text;
  for (let tag = TAG.exec(rest); tag; tag = TAG.exec(rest)) {
    label.parallel ||= tag[1] === 'P';
    rest = rest.slice(tag[0].length);
  }
  label.parallel ||= rest.endsWith(' [P]');
  return rest.replace(/ \[P\]$/, '');
}

function titled(label: Label, name: string, description: string, whole: string): Label {
  const unlinked = dropTags(name.trim(), label).replace(/\[([^[\]]+)\]\([^()]*\)/g, '$1');
  const title = oneLine(unlinked) || (label.id ?? '');
  // What the title loses, be it its end or a link, must still reach the agent.
  const isCut = whole.length > HEAD || title.endsWith('…') || name.includes('](');
  return { ...label, title, description: isCut ? whole : description.trim() };
}
