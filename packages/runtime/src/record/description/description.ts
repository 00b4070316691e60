import { isClosing, usageOf, type Stop } from '../../events.js';
import { isClosed, knownFailuresText } from '../progress.js';
import { brokenText, criteriaWith } from '../../proof.js';
import { dotted, duration, spending } from '../../output/figures.js';
import { askedIn } from '../../plan/origins.js';
import { answered, openQuestions } from '../exchanges.js';
import { progressOf, sum } from '../model.js';
import { publicWords } from '../stop.js';
import type { StoredIteration } from '../stored-iteration.js';
import { clip, count, listSome, oneLine } from '../../text/words.js';
import { concernsOf, evidenceOf, workOf, type PhaseWork, type PlanState } from './work.js';
import { asMarkdown, disarm } from './quote.js';

export interface Description {
  title: string;
  /** Markdown, with no heading for the title. */
  body: string;
}

interface DescriptionSources {
  state: PlanState;
  iterations: readonly StoredIteration[];
  /** How the run has just ended. Without it, the stored state alone says why a plan is unfinished. */
  stop?: Stop;
  redact(text: string): string;
}

/** Turns someone's words into a line of Markdown. */
type Quote = (text: string, most?: number) => string;

/** GitHub takes 65,536 characters, and the caller may add a few lines. */
const LONGEST_BODY = 60_000;
const MOST_CONCERNS = 20;
const MOST_DECISIONS = 10;
const MOST_PHASES = 100;

/** Says how a plan stands, what was asked, what to look at first, what changed with its evidence, and the cost. */
export function describePlan(sources: DescriptionSources): Description {
  const { state, iterations, redact } = sources;
  const quote: Quote = (text, most = 300) => asMarkdown(redact(text), most);
  const work = workOf(state, iterations);
  const start = [
    standingOf(sources, quote),
    section('What was asked', goalOf(redact(askedIn(state.plan)))),
    section('What was decided', decisionsIn(state.progress, quote)),
    section('What to look at first', concernList(work, quote)),
  ];
  const bodyWith = (changes: string[]): string =>
    [...start, section('What changed', changes.join('\n')), section('Cost', costOf(iterations))]
      .filter(Boolean)
      .join('\n\n');

  const whole = bodyWith(work.map((phase) => [headline(phase, quote), ...details(phase, quote)].join('\n')));
  const brief = work.slice(0, MOST_PHASES).map((phase) => headline(phase, quote));
  const rest = work.length - brief.length;
  const cut = `\n${rest > 0 ? `And ${rest} more. ` : ''}The commits hold each phase's summary and evidence.`;
  return {
    title: disarm(oneLine(redact(state.plan.title || state.plan.path), 200)),
    body: `${whole.length <= LONGEST_BODY ? whole : bodyWith([...brief, cut])}\n`,
  };
}

function standingOf({ state: { plan, progress }, stop }: DescriptionSources, quote: Quote): string {
  const counted = progressOf(plan);
  const done = `${counted.done} of ${count(counted.total, 'phase')} done`;
  if (isClosed(progress, plan)) {
    const known = progress.known_failures;
    const rest = progress.not_checked ? ` ${quote(progress.not_checked, 2000)}` : '';
    if (known) return `**Finished, with known failures:** ${done}. ${quote(knownFailuresText(known), 1000)}.${rest}`;
    return progress.verification_passed
      ? `**Finished:** ${done}, and the final verification passed.${rest}`
      : `**Finished, but not verified:** ${done}, and no check has confirmed the whole.${rest}`;
  }

  const questions = openQuestions(progress).map(
    ({ title, question }) => `On "${quote(title)}":\n\n> ${quote(question, 1000)}`,
  );
  if (questions.length > 0)
    return [`**Blocked:** ${done}. The agent needs an answer.`, ...questions.slice(0, 5)].join('\n\n');
  if (progress.paused) return `**Paused:** ${done}. It needs a person at ${quote(progress.paused.reason, 1000)}.`;
  const label = stop?.outcome === 'paused' ? 'Paused' : 'Unfinished';
  const message = stop ? publicWords(stop) : progress.stop?.message;
  return `**${label}:** ${done}. ${message ? quote(message, 1000) : 'The final verification has not passed yet.'}`;
}

/** It keeps its paragraphs and lists. The issues that it closes are for the caller to name. */
function goalOf(goal: string): string {
  const text = clip(goal.replace(/^(Closes #.*|\s*(```|~~~).*)$/gm, ''), 3000);
  const shown = disarm(text).replace(/[^\n]+/g, (line) => {
    const [, mark, words = ''] = /^[\s>]*(?:(#+|[-*+]|\d+\.) )?(.*)/.exec(line) ?? [];
    const safe = asMarkdown(words, Infinity);
    return mark === undefined ? safe : mark.startsWith('#') ? `**${safe}**` : `- ${safe}`;
  });
  return shown.replace(/\n{3,}/g, '\n\n').trim();
}

/** The user's answers to the agent's questions, which are part of the task. */
function decisionsIn({ phases, closing }: PlanState['progress'], quote: Quote): string {
  const lines = [...phases, closing].flatMap((history) =>
    (answered(history?.exchanges) ?? []).map(
      ({ question = '', note = '' }) => `- ${quote(question)}\n  - **Answer:** ${quote(note, 500)}`,
    ),
  );
  const more = lines.length > MOST_DECISIONS ? [`- And ${lines.length - MOST_DECISIONS} more, in progress.json.`] : [];
  return [...lines.slice(0, MOST_DECISIONS), ...more].join('\n');
}

function concernList(work: readonly PhaseWork[], quote: Quote): string {
  const lines = work.flatMap((phase) =>
    concernsOf(phase).map((concern) => `- **${nameOf(phase, quote, 100)}:** ${quote(concern, 500)}`),
  );
  const more = lines.length > MOST_CONCERNS ? [`- And ${lines.length - MOST_CONCERNS} more.`] : [];
  return [...lines.slice(0, MOST_CONCERNS), ...more].join('\n') || 'Ralph noticed nothing unusual.';
}

function headline(phase: PhaseWork, quote: Quote): string {
  const optional = phase.optional ? ' (optional)' : '';
  return `- [${phase.done ? 'x' : ' '}] **${nameOf(phase, quote, 150)}**${optional}`;
}

function details({ criteria, accepted, judged, done }: PhaseWork, quote: Quote): string[] {
  const paths = [...new Set(accepted.flatMap(({ change }) => change?.paths ?? []))];
  const verdict = judged?.roles.findLast(({ result }) => result === 'approved');
  const lines = [
    ...accepted.slice(-3).map(({ summary }) => summary && quote(summary, 1000)),
    ...criteriaWith(judged?.proof, criteria).map((criterion) => `Criterion: ${quote(criterion, 400)}`),
    ...(judged?.proof?.broken ?? []).map(({ failures, ...broken }) => quote(brokenText(broken), 400)),
    paths.length > 0 && `Files: ${quote(listSome(paths.map((path) => `\`${path}\``)), 1500)}`,
    done && judged && evidenceOf(judged).length > 0 && `Evidence: ${quote(evidenceOf(judged).join('. '), 1500)}.`,
    done && verdict?.words && `The ${verdict.role}: ${quote(verdict.words, 500)}`,
  ];
  return lines.flatMap((line) => (line ? `  - ${line}` : []));
}

function nameOf({ position, title }: PhaseWork, quote: Quote, most: number): string {
  return `${isClosing({ position }) ? '' : `${position}. `}${quote(title, most)}`;
}

function costOf(iterations: readonly StoredIteration[]): string {
  if (iterations.length === 0) return '';
  const refused = iterations.filter(({ result }) => result === 'refused').length;
  return dotted(
    `${count(iterations.length, 'iteration')}${refused > 0 ? `, ${refused} refused` : ''}`,
    duration(sum(iterations, ({ ms }) => ms)),
    spending(usageOf({ roles: iterations.flatMap(({ roles }) => roles) })),
  );
}

function section(heading: string, text: string): string {
  return text && `## ${heading}\n\n${text}`;
}
