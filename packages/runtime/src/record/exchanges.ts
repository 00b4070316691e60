import type { Exchange, PhaseHistory, Progress } from './progress.generated.js';

const MOST_EXCHANGES = 20;

/** The first of the user's notes answers the question that is waiting, if there is one. */
export function withNotes(exchanges: readonly Exchange[] = [], notes: readonly string[] = []): Exchange[] | undefined {
  let all = [...exchanges];
  for (const note of notes) {
    const last = all.at(-1);
    if (isWaiting(last)) all = [...all.slice(0, -1), { ...last, note }];
    else if (!all.some((each) => each.note === note)) all.push({ note });
  }
  return bounded(all);
}

export function withQuestion(
  exchanges: readonly Exchange[] = [],
  question: string | undefined,
): Exchange[] | undefined {
  if (question === undefined) return bounded(exchanges);
  return bounded([...exchanges.filter((each) => !isWaiting(each) || each.question !== question), { question }]);
}

/** What outlasts a phase: the architect must know what the user decided. */
export function answered(exchanges: readonly Exchange[] = []): Exchange[] | undefined {
  return bounded(exchanges.filter(({ question, note }) => question !== undefined && note !== undefined));
}

/** The questions at which work has stopped. One that the agent went on from was answered some other way. */
export function openQuestions(progress: Progress): (Pick<PhaseHistory, 'key' | 'title'> & { question: string })[] {
  return [...progress.phases, ...(progress.closing ? [progress.closing] : [])].flatMap((history) => {
    const { key, title, done, blocked, exchanges } = history;
    const last = exchanges?.at(-1);
    return !done && blocked && isWaiting(last) ? { key, title, question: last.question } : [];
  });
}

function isWaiting(exchange: Exchange | undefined): exchange is { question: string } {
  return exchange?.question !== undefined && exchange.note === undefined;
}

function bounded(exchanges: readonly Exchange[]): Exchange[] | undefined {
  return exchanges.length > 0 ? exchanges.slice(-MOST_EXCHANGES) : undefined;
}
