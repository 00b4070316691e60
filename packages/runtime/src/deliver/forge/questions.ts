import { openQuestions } from '../../record/exchanges.js';
import type { Progress } from '../../record/progress.generated.js';
import { historyOf } from '../../record/progress.js';
import { fingerprint } from '../../text/fingerprint.js';
import type { Remark } from './forge.js';
import type { Conversation } from './hearing.js';

/** A blocked agent's question, on a pull request. */
export interface Question {
  key: string;
  title: string;
  question: string;
  /** Of the comment that asks it. */
  mark: string;
  /** What writers have commented since it was asked, in these words or in those of an earlier run. */
  answers: Remark[];
}

export function questionsIn(progress: Progress, { remarks, posts }: Conversation): Question[] {
  return openQuestions(progress).map((open) => {
    // An answer changes the last note, and so ends the round.
    const notes = historyOf(progress, open.key)?.exchanges?.flatMap(({ note }) => note ?? []) ?? [];
    const round = `question ${fingerprint(JSON.stringify([open.key, notes.length, notes.at(-1)]))}`;
    const [, asked] = [...posts].find(([mark]) => mark.startsWith(round)) ?? [];
    const answers = remarks.filter(({ kind, id }) => kind === 'comment' && asked && id > asked.id);
    return { ...open, mark: `${round} ${fingerprint(open.question)}`, answers };
  });
}
