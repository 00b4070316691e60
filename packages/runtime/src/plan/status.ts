import type { Edit, Mark, Marks } from './plan.js';

/** What a file may say of a phase. A deferred one is built if another needs it, and a cancelled one never. */
export type State = Mark | 'deferred' | 'cancelled';

const WORDS: Record<State, string> = {
  done: 'done completed complete passed passing finished closed implemented shipped merged true yes 1',
  doing: 'doing inprogress wip started',
  open: 'todo pending open notstarted notdone incomplete planned drafted ready readyfordev new backlog blocked onhold review inreview failed failing false no 0',
  deferred: 'deferred postponed',
  cancelled: 'cancelled canceled skipped dropped obsolete wontdo wontfix',
};
const STATES = new Map(
  Object.entries(WORDS).flatMap(([state, words]) => words.split(' ').map((word) => [word, state as State])),
);

/** Letter case, spaces, `-` and `_` don't matter. No word at all means open. */
export function stateNamed(word: string): State | undefined {
  const name = word.toLowerCase().replace(/[-_\s'’]/g, '');
  return name ? STATES.get(name) : 'open';
}

/** The mark that a phase in this state has, and so needs no edit to get. */
export function markIn(state: State): Mark {
  return isPostponed(state) ? 'open' : state;
}

export function isPostponed(state: State): state is 'deferred' | 'cancelled' {
  return state === 'deferred' || state === 'cancelled';
}

/** The marks of something that is either done or open, given the edits that make it the other. */
export function toggling(done: boolean, edits: readonly Edit[]): Marks {
  return done ? { done: [], open: edits } : { done: edits, open: [] };
}

/** Words such as "blocked" are read, but never written. */
export function isPlainlyOpen(word: string): boolean {
  return /^(?:to.?do|pending|open|not.?started)$/i.test(word);
}

/** A lower-case word, in the letter case of another. */
export function cased(word: string, model: string): string {
  if (model === model.toUpperCase()) return word.toUpperCase();
  return /^[A-Z]/.test(model) ? word.charAt(0).toUpperCase() + word.slice(1) : word;
}
