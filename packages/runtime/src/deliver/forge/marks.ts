/** The hidden comments by which Ralph knows its own posts again, in any clone. */
import { clip } from '../../text/words.js';
import { numberOf } from './branches.js';
import type { PullRequest } from './forge.js';

/** The most characters that Ralph posts at once. GitHub takes 65,536. */
const LONGEST_POST = 63_000;
const END = '<!-- ralph:end -->';
const TAIL = 1000;
const PLAN = /<!-- ralph:plan (\S+)((?: \d+)*) -->/;

/** A comment of Ralph's. `mark` says what it is about, such as `reply LINE-7`. */
export function marked(mark: string, text: string): string {
  return `<!-- ralph:${mark} -->\n${clip(text, LONGEST_POST)}`;
}

export function markOf(body: string): string | undefined {
  return /^<!-- ralph:(.+?) -->/.exec(body)?.[1];
}

/** Puts Ralph's part into a description. What people have written before or after it stays. */
export function withOwnPart(body: string, about: { plan: string; issues: readonly number[] }, text: string): string {
  const start = body.search(PLAN);
  const end = body.lastIndexOf(END);
  const before = start < 0 ? body && `${body}\n\n` : body.slice(0, start);
  const after = start < 0 || end < start ? '' : body.slice(end + END.length);
  const mark = `<!-- ralph:plan ${[encodeURIComponent(about.plan), ...about.issues].join(' ')} -->`;
  const room = Math.max(2 * TAIL, LONGEST_POST - before.length - after.length);
  return `${before}${mark}\n${text.length > room ? shortened(text, room) : text}\n${END}${after}`;
}

/** Takes whole lines out of the middle, since the end says which issues are closed. */
function shortened(text: string, room: number): string {
  const head = text.slice(0, Math.max(0, text.lastIndexOf('\n', room - TAIL)));
  const tail = text.slice(-TAIL).replace(/^[^\n]*/, '');
  return `${head}\n\nSome of this does not fit here. \`ralph report\` has it all.\n${tail}`;
}

/** The plan that a pull request is for. The branch's name must agree, since anyone may have written the description. */
export function planOf(
  { body, branch }: PullRequest,
  idOf: (plan: string) => string,
): { plan: string; issues: number[] } | undefined {
  const [, encoded = '', numbers = ''] = PLAN.exec(body) ?? [];
  const plan = new URLSearchParams(`plan=${encoded}`).get('plan') ?? '';
  const isPath = /^(?!\/|\w:)(?!.*(^|\/)\.\.(\/|$))[^\\\p{Cc}]+$/u.test(plan);
  return isPath && numberOf(branch, idOf(plan)) > 0
    ? { plan, issues: numbers.split(' ').slice(1).map(Number) }
    : undefined;
}
