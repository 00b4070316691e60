import type { NewPhase } from '../../plan/append.js';
import { feedbackOf } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { openQuestions } from '../../record/exchanges.js';
import type { Progress } from '../../record/progress.generated.js';
import { historyOf } from '../../record/progress.js';
import { fingerprint } from '../../text/fingerprint.js';
import { clip, oneLine } from '../../text/words.js';
import type { FailedCheck, Place, PullRequest, Remark } from './forge.js';
import { visible } from './issues.js';
import { markOf } from './marks.js';
import type { GitHub } from './github.js';

/** What has been said on a pull request by those who count, oldest first. */
export interface Conversation {
  /** By people with write access. */
  remarks: Remark[];
  /** Ralph's own, by their marks. */
  posts: Map<string, Remark>;
  /** How many by others were left out. */
  unheard: number;
}

const HUNK_LINES = 12;
const LONGEST_REMARK = 20_000;

/** Ralph posts with a writer's token or with an app's. A mark from anyone else counts as little as their words. */
export async function listenTo(forge: GitHub, request: PullRequest): Promise<Conversation> {
  const heard: Conversation = { remarks: [], posts: new Map(), unheard: 0 };
  for (const remark of await forge.remarks(request)) {
    const mark = markOf(remark.body);
    const body = clip(visible(remark.body).trim(), LONGEST_REMARK);
    if (!body) continue;
    if (!(mark && remark.byApp) && !(await forge.canWrite(remark.author))) heard.unheard++;
    else if (!mark) heard.remarks.push({ ...remark, body });
    else if (!heard.posts.has(mark)) heard.posts.set(mark, remark);
  }
  return heard;
}

/** The id of the phase, or the note, that a remark becomes. */
export function idOf({ kind, id }: Remark): string {
  return `${kind.toUpperCase()}-${id}`;
}

/** A phase for each review, and for each thread, that says something new. */
export function reviewPhases({ remarks, posts }: Conversation, plan: Plan): NewPhase[] {
  const keys = new Set(plan.phases.map(feedbackOf));
  const isHandled = (remark: Remark): boolean => keys.has(idOf(remark)) || posts.has(`reply ${idOf(remark)}`);
  return remarks.flatMap((remark) => {
    const { kind, author, body, place } = remark;
    if (isHandled(remark)) return [];
    if (kind === 'review') return { id: idOf(remark), title: `Address the review by ${author}`, text: body + IF_NOT };
    const thread = remarks.filter((each) => place && each.place?.thread === place.thread);
    if (!place || remark !== thread.at(-1)) return [];

    const handled = thread.findLastIndex(isHandled);
    const said = thread.map((each, at) => `${each.author}${at <= handled ? ', handled earlier' : ''}:\n${each.body}`);
    const title = `Address the comment on ${whereIs(place)}`;
    return { id: idOf(remark), title, text: [showPlace(place), ...said].join('\n\n') + IF_NOT };
  });
}

const IF_NOT = '\n\n(Your summary is posted as the reply. If nothing needs to change, say why there.)';

/** The failed checks that no phase is for, each with the number of fixes that it has had. */
export function newFailures(
  checks: readonly FailedCheck[],
  { posts }: Conversation,
  plan: Plan,
): { check: FailedCheck; phase: NewPhase; fixes: number }[] {
  const lettersOf = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, '');
  return checks.flatMap((check) => {
    const phase = {
      id: `CHECK-${check.id}`,
      title: `Fix the failed check ${oneLine(check.name, 150).replaceAll(': ', ' ')}`,
    };
    const earlier = plan.phases.filter(({ title }) => lettersOf(title).endsWith(lettersOf(phase.title)));
    // Every push runs the check again, also one that only stores the plan.
    const isHandled =
      earlier.some((each) => feedbackOf(each) === phase.id || !each.done) || posts.has(`reply ${phase.id}`);
    return isHandled ? [] : { check, phase, fixes: earlier.length };
  });
}

function whereIs({ path, lines }: Place): string {
  if (!lines) return path;
  return lines.first === lines.last ? `${path}:${lines.last}` : `${path}:${lines.first}-${lines.last}`;
}

function showPlace(place: Place): string {
  const { lines, outdated, hunk } = place;
  const span = lines ? lines.last - lines.first : 0;
  const shown = hunk.split('\n').slice(-Math.min(HUNK_LINES + span, 200));
  const where = `${whereIs(place)}${lines && outdated ? ', in an earlier version' : ''}`;
  return hunk ? [where, '', ...shown.map((line) => `    ${clip(line, 300)}`)].join('\n') : where;
}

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
