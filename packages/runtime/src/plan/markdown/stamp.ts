import type { Edit, Marks } from '../plan.js';
import { cased, toggling } from '../status.js';
import type { Line } from './line.js';

/** How a heading without boxes says whether it is done: `Task 2: Pumps [DONE]`, `✅`, or a line `Status: done`. */
interface Stamp {
  done: boolean;
  marks: Marks;
  /** The status line, which is not part of the phase's text. */
  line?: Line;
}

const DONE = String.raw`[✅✔✓☑]\ufe0f?|done|completed?|finished|implemented`;
const SIGN = String.raw`[✅✔✓☑⬜⏳🚧🔄❌]\ufe0f?`;
const WORD = 'done|completed?|finished|implemented|pending|to ?do|not started|in progress|blocked';
const TOKEN = new RegExp(`${SIGN}|${WORD}`, 'giu');
const IS_DONE = new RegExp(`^(?:${DONE})$`, 'iu');
const LEAD = new RegExp(String.raw`^\s*#*\s*${SIGN}`, 'u');
const TAIL = new RegExp(String.raw`\s(?:(?:[-–—|([]|${SIGN})[*_\s]*){1,4}(?:${WORD})?(?:[*_)\]\s]|${SIGN})*$`, 'iu');
const STATUS = new RegExp(
  String.raw`^[-*+_\s]*status[*_]*[:：][*_\x60\s]*(?:${SIGN}\s*)?(?:${WORD})?[*_\x60]*\s*(?:${SIGN}|$|(?=[(,.—–]|- ))`,
  'iu',
);
/** Patterns see only this much of a line's start or end. */
const REACH = 60;

export function readStamp(head: Line, body: readonly Line[]): Stamp | undefined {
  const line = body.find((other) => other.kind !== 'code' && statusOf(other).length > 0);
  const tail = tailOf(head.raw);
  const tokens = [
    ...tokensIn(LEAD.exec(head.raw.slice(0, REACH))?.[0], head.start),
    ...tokensIn(tail, head.end - tail.length),
    ...(line ? statusOf(line) : []),
  ];
  if (tokens.length === 0) return undefined;
  const done = tokens.every(({ text }) => IS_DONE.test(text));
  const flips = tokens
    .filter(({ text }) => IS_DONE.test(text) === done)
    .map((token) => ({ ...token, text: opposite(token.text) }));
  return { done, marks: toggling(done, flips), line };
}

export function withoutStamp(heading: string): string {
  return heading.slice(0, heading.length - tailOf(heading).length);
}

/** After a mere dash the word must be in capitals: "Orders - Pending" may be a title. */
function tailOf(heading: string): string {
  const tail = TAIL.exec(heading.slice(-REACH))?.[0] ?? '';
  const isStamp = tokensIn(tail, 0).some(({ text }) => /[([]/.test(tail) || text === text.toUpperCase());
  return isStamp ? tail : '';
}

function statusOf({ raw, start }: Line): Edit[] {
  return tokensIn(STATUS.exec(raw.slice(0, REACH))?.[0], start);
}

function tokensIn(text: string | undefined, offset: number): Edit[] {
  if (!text) return [];
  return [...text.matchAll(TOKEN)].map(({ 0: token, index }) => ({
    start: offset + index,
    end: offset + index + token.length,
    text: token,
  }));
}

function opposite(token: string): string {
  const isDone = IS_DONE.test(token);
  return /^\w/.test(token) ? cased(isDone ? 'todo' : 'done', token) : isDone ? '⬜' : '✅';
}
