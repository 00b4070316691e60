import { oneLine } from '../../text/words.js';
import { withoutStamp } from './stamp.js';

/** The first line of a phase, taken apart. */
export interface Label {
  id?: string;
  /** Set where the id is no more than a number: `2.1`, `Task 3`. */
  number?: string;
  parallel: boolean;
  title: string;
  description: string;
}

export type Section = 'checklist' | 'backlog' | 'optional';
export type Kind = 'requirement' | 'story' | 'task';

/** Patterns see only this much of a line, so that none can take long. */
const HEAD = 1000;
const GAP = String.raw`(?:[:.)]?\s+(?:[-–—:]\s+)?|[:.]?$)`;
// "S3 bucket" and "UTF-8 names" begin with no id: it takes a usual prefix, a leading zero, or a dash and a colon.
const CODE = String.raw`#\d+|(?:T|US|FR|NFR|REQ|TASK|STORY)-?\d+|[A-Z]{1,10}-?0\d+|(?!UTF|SHA|ISO|RFC|AES)[A-Z]{2,10}-\d+(?=:)`;
const OWN_ID = new RegExp(String.raw`^((?:${CODE})(?:\.\d+)*[a-z]?)${GAP}`);
const NUMBER = /^(\d+(?:\.\d+)+(?=\.?:?\s)|\d+(?=[.)]\s))[.)]?:?\s+/;
const UNIT = new RegExp(String.raw`^((?:user story|story|task) #?(\d+(?:\.\d+)*[a-z]?))${GAP}`, 'i');
const TAG = /^\[([\w-]{1,20}|US\d+(?:[,/+ ]{1,3}US\d+)+)\](?:\s+|(?=\[))/;
const CHECKLIST = /^(?:verification|success criteria|acceptance criteria|definition of done|quality gates?)$/;
const OPTIONAL =
  /^(?:optional|future|backlog|nice to haves?|out of scope|non goals)(?: (?:and|or|for|now|later|optional|future|backlog|post|mvp|v\d+|work|scope|(?:task|item|idea|feature|enhancement|improvement|extra|extension|phase|step|goal|consideration|plan|release|version|iteration)s?))*$/;

export function readLabel(text: string): Label {
  const label: Label = { parallel: false, title: '', description: '' };
  let rest = dropTags(withoutEmphasis(text.slice(0, HEAD)), label);
  const id = OWN_ID.exec(rest) ?? NUMBER.exec(rest);
  if (id?.[1]) {
    label.id = id[1];
    if (/^\d/.test(id[1])) label.number = id[1];
    rest = dropTags(rest.slice(id[0].length), label);
  }
  const colon = rest.replace(/`[^`]*`/g, (code) => '`'.repeat(code.length)).search(/(?<=.):(?:\s|$)/);
  return titled(label, colon < 0 ? rest : rest.slice(0, colon), colon < 0 ? '' : rest.slice(colon + 1), text);
}

/** The label of a heading that names a unit of work. Undefined for one that only groups. */
export function readUnit(text: string): Label | undefined {
  const label: Label = { parallel: false, title: '', description: '' };
  const rest = withoutEmphasis(withoutStamp(text).slice(0, HEAD)).replace(
    /^[^\p{L}\p{N}]*(?:\d+(?:\.\d+)*[.)]?\s+)?/u,
    '',
  );
  const id = OWN_ID.exec(rest) ?? UNIT.exec(rest);
  if (!id) return undefined;
  return titled({ ...label, id: id[1], number: id[2] }, rest.slice(id[0].length), '', text);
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
