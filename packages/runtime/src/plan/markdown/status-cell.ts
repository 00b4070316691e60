import type { Edit, Marks } from '../plan.js';
import { cased, isPlainlyOpen, markIn, stateNamed, type State } from '../status.js';

/** The part of a cell that gives a status: a box or a sign, a word, or both. A remark after it is left alone. */
export interface Status extends Edit {
  state: State;
  sign: string;
  word: string;
}

const TICK = /[xX✅✔✓☑]/u;
const NO_TICK = /^(?:\[.{0,3}\]|[-–—☐⬜🔲⏳🚧🔄❌✗✘⏸⚪🔴🟡🟠🔵📋]\ufe0f?|)$/u;
const PARTS =
  /^([*_`]*)(\[.{0,3}\]|\p{So}\ufe0f?|[-–—xX](?![*_`\s]*\p{L})|)([*_`\s]*)(\p{L}[\p{L}'’_]*(?:[ -]\p{L}+){0,2}|)(?=[*_`\s]*(?:$|[-–—(,:;.\d\p{So}]))/u;

/** Without the spaces around it. */
export interface Cell {
  text: string;
  /** Its offset in the file. */
  start: number;
}

/** Nothing where the cell says something else. */
export function readStatus({ text, start }: Cell): Status | undefined {
  const [, emphasis, sign = '', gap = '', written = ''] = PARTS.exec(text.slice(0, 100)) ?? [];
  if (emphasis === undefined || (!sign && !written && text)) return undefined;
  const word = written.replace(/_+$/, '');
  const bySign = TICK.test(sign) ? 'done' : NO_TICK.test(sign) ? 'open' : undefined;
  const state = word ? stateNamed(word) : bySign;
  const said = word ? sign + gap + word : sign;
  const from = start + emphasis.length;
  return state && { state, sign, word, text: said, start: from, end: from + said.length };
}

/** Writes each status as the table's other rows have it, or else in the manner of the row's own. */
export function statusWriter(all: readonly Status[]): (own: Status) => Marks {
  const plain = all.filter(({ text }) => !/[*_`]/.test(text));
  const done = plain.find(({ state }) => state === 'done');
  const open = plain.find(({ state, sign, word }) => state === 'open' && (word ? isPlainlyOpen(word) : sign));
  return (own) => {
    const write = (text: string): Edit[] => [{ start: own.start, end: own.end, text }];
    // Emphasis that opens within a status closes after it.
    const isPlain = !/[*_`]/.test(own.text);
    const reopened = write((isPlain ? open?.text : undefined) ?? like(own, false));
    return {
      done: own.state === 'done' ? [] : write((isPlain ? done?.text : undefined) ?? like(own, true)),
      open: markIn(own.state) === 'open' ? [] : reopened,
      ...(own.state === 'doing' && { doing: [] }),
    };
  };
}

function like({ sign, word, text }: Status, done: boolean): string {
  const gap = word ? text.slice(sign.length, -word.length) : '';
  const [tick, noTick] = sign.startsWith('[') ? ['[x]', '[ ]'] : ['✅', '⬜'];
  const [yes, no] = /^(?:yes|no)$/i.test(word) ? ['yes', 'no'] : ['done', 'todo'];
  if (!word) return /^[-–—]?$/.test(sign) ? 'done' : done ? tick : noTick;
  return (sign && (done ? tick : noTick)) + gap + cased(done ? yes : no, word);
}
