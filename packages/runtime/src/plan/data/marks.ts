import { oneLine } from '../../text/words.js';
import type { Edit, Mark, Marks } from '../plan.js';
import { Refusal } from '../reading.js';
import { cased, isPlainlyOpen, markIn, stateNamed, type State } from '../status.js';
import { fields, type Literal, type Syntax, type Value } from './value.js';

/** A true-or-false flag comes before `status`: a file with both is judged by its own tool on the flag. */
const FLAGS = 'passes passed tested completed done complete isdone iscompleted implemented status state'.split(' ');
const STATUS = /^stat(?:us|e)$/i;

/** How a file says what is done: the flag that it uses, and the statuses seen in it. */
export interface Vocabulary {
  flag: string;
  words: Partial<Record<Mark, string>>;
}

/** Beside a status, `completed` may be a date or null. */
export function flagOf(phase: Value): Value | undefined {
  const flags = fields(phase, FLAGS);
  return flags.find((flag) => flag.literal !== null && flag.literal !== '' && knownState(flag)) ?? flags[0];
}

export function vocabularyOf(phases: readonly Value[]): Vocabulary {
  const flags = phases.flatMap((phase) => flagOf(phase) ?? []);
  const words: Vocabulary['words'] = {};
  for (const flag of flags) {
    const state = stateOf(flag);
    const isPlain = state === 'open' ? isPlainlyOpen(String(flag.literal)) : state === markIn(state);
    if (isStatus(flag) && isPlain) words[markIn(state)] ??= String(flag.literal);
  }
  const model = flags.find((flag) => !isStatus(flag)) ?? flags[0];
  return { flag: model?.key?.written ?? 'passes', words };
}

export function readMarks(
  phase: Value,
  vocabulary: Vocabulary,
  { text, syntax }: { text: string; syntax: Syntax },
): { state: State; marks: Marks } {
  const flag = flagOf(phase);
  const state = flag ? stateOf(flag) : 'open';
  const byStatus = flag
    ? isStatus(flag) || (STATUS.test(flag.key?.name ?? '') && !flag.literal && flag.literal !== false)
    : STATUS.test(vocabulary.flag);
  const values = byStatus ? statusesFor(flag, state, vocabulary) : truthsLike(flag?.literal);
  const write = (mark: Mark): Edit[] => {
    if (mark === markIn(state)) return [];
    const value = values[mark] ?? null;
    return [flag ? syntax.replace(flag, value, text) : syntax.add(phase, vocabulary.flag, value, text)];
  };
  const hasDoing = state === 'doing' || (flag !== undefined && values.doing !== undefined);
  return { state, marks: { done: write('done'), open: write('open'), doing: hasDoing ? write('doing') : undefined } };
}

function knownState({ type, literal }: Value): State | undefined {
  return type === 'literal' ? stateNamed(String(literal ?? '')) : undefined;
}

function stateOf(flag: Value): State {
  const state = knownState(flag);
  if (state) return state;
  const found = flag.type === 'literal' ? `"${oneLine(String(flag.literal), 40)}"` : `an ${flag.type}`;
  throw new Refusal(
    flag.line,
    `cannot tell whether "${flag.key?.written}": ${found} means done`,
    STATUS.test(flag.key?.name ?? '') ? 'Use "todo", "doing" or "done".' : 'Use true or false.',
  );
}

function isStatus({ literal }: Value): boolean {
  return typeof literal === 'string' && !/^(?:true|false|yes|no|0|1|)$/i.test(literal.trim());
}

type Values = Partial<Record<Mark, Literal>>;

/** Words that the file doesn't hold yet are those that go with the ones it has. */
function statusesFor(flag: Value | undefined, state: State, { words }: Vocabulary): Values {
  const own = flag && isStatus(flag) ? String(flag.literal) : undefined;
  const model = own ?? words.open ?? words.doing ?? words.done ?? 'todo';
  const isPending = /^(?:pending|in.?progress|completed)$/i.test(words.open ?? model);
  const open = words.open ?? cased(isPending ? 'pending' : 'todo', model);
  return {
    done: words.done ?? cased(isPending ? 'completed' : 'done', model),
    doing: words.doing ?? (/^todo$/i.test(state === 'open' ? model : open) ? cased('doing', model) : undefined),
    open,
  };
}

function truthsLike(literal: Value['literal']): Values {
  if (typeof literal === 'number') return { done: 1, open: 0 };
  if (typeof literal !== 'string' || !literal) return { done: true, open: false };
  if (/\d/.test(literal)) return { done: '1', open: '0' };
  const [yes, no] = /yes|no/i.test(literal) ? ['yes', 'no'] : ['true', 'false'];
  return { done: cased(yes, literal), open: cased(no, literal) };
}
