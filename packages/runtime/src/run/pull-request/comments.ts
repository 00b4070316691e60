/** What Ralph has to say on a pull request, beyond its description. */
import { asMarkdown } from '../../record/description/quote.js';
import { workOf, type PhaseWork } from '../../record/description/work.js';
import { idOf, questionsIn, type Conversation } from '../../deliver/forge/hearing.js';
import { commitsOfPhase, type RalphCommit } from '../../git/history.js';
import { feedbackOf } from '../../plan/origins.js';
import type { Committed } from '../../record/committed.js';

export interface Comment {
  /** By this, no comment is posted twice. */
  mark: string;
  text: string;
  thread?: number;
}

export interface Pushed extends Committed {
  /** Those of the pull request, newest first. */
  commits: readonly RalphCommit[];
}

type Quote = (text: string) => string;

/** The comments that are due and not yet posted. They follow from the branch alone, so any clone can post them. */
export function dueComments(pushed: Pushed, heard: Conversation, redact: (text: string) => string): Comment[] {
  const quote: Quote = (text) => asMarkdown(redact(text), 2000);
  return [
    ...receipts(pushed, heard),
    ...workOf(pushed.state, pushed.iterations).flatMap((phase) => replyFor(phase, pushed, heard, quote) ?? []),
    ...questionsIn(pushed.state.progress, heard).map(({ mark, title, question }) => ({
      mark,
      text: [
        `The agent is blocked on "${quote(title)}", and asks:`,
        `> ${asMarkdown(redact(question), 21_000)}`,
        'Answer in a comment here. Ralph hears only people with write access.',
      ].join('\n\n'),
    })),
  ].filter(({ mark }) => !heard.posts.has(mark));
}

function receipts({ state: { progress } }: Pushed, { remarks }: Conversation): Comment[] {
  const notes = [...progress.phases, progress.closing].flatMap((history) => history?.exchanges ?? []);
  return remarks
    .filter((remark) => notes.some(({ note }) => note?.includes(`(${idOf(remark)})`)))
    .map((remark) => ({
      mark: `reply ${idOf(remark)}`,
      text: `The answer by ${remark.author} is now a note, which the agent reads when it goes on.`,
    }));
}

function replyFor(phase: PhaseWork, pushed: Pushed, { remarks }: Conversation, quote: Quote): Comment | undefined {
  const { key, title, done, accepted, completion } = phase;
  const id = feedbackOf(phase);
  if (id === undefined) return undefined;
  const remark = remarks.find((each) => idOf(each) === id);
  const commits = commitsOfPhase(pushed.commits, key).filter(({ kind }) => kind === 'work');
  // What an earlier pull request has heard was answered there.
  if (!remark && (!id.startsWith('CHECK') || (done && commits.length === 0))) return undefined;

  const thread = remark?.place?.thread;
  const about = `**${quote(title)}:**`;
  if (!done) {
    const text = `${about} not done yet, since the plan is paused at ${quote(pushed.pause ?? '')}.`;
    return pushed.pause === undefined ? undefined : { mark: `held ${id}`, text, thread };
  }
  const changing = new Set(accepted.flatMap(({ iteration, change }) => (change?.files ? iteration : [])));
  const fixes = commits.filter(({ iteration = 0 }) => changing.has(iteration)).map(({ sha }) => sha);
  const result =
    changing.size === 0 ? 'nothing was changed.' : `changed in ${fixes.reverse().join(', ') || 'this branch'}.`;
  const why = completion
    ? `> ${quote(completion.summary ?? 'The agent found this done, and the checks pass.')}`
    : 'Someone ticked the phase by hand.';
  return { mark: `reply ${id}`, text: `${about} ${result}\n\n${why}`, thread };
}
