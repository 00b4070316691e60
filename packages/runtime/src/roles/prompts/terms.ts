import type { Exchange } from '../../record/progress.generated.js';
import { clipMiddle } from '../../text/words.js';
import { bullets, paragraphs, section, type Terms } from './sections.js';

const ALLOWANCES: Record<keyof Terms['allow'], { line: string; meaning: string }> = {
  checkChanges: {
    line: 'allow: check changes',
    meaning: 'Tests and checks may be changed or removed, as far as the work calls for it.',
  },
  failingChecks: {
    line: 'allow: failing checks',
    meaning: "The project's own checks may still fail when this work is done.",
  },
  noProof: {
    line: 'allow: no proof',
    meaning: 'This work needs no test that fails without it.',
  },
};

export const CUT_OFF: string = section(
  'Work in progress',
  'An earlier call for this task was cut off. Whatever it wrote is still in the tree: look with `git status`, and go on from there.',
);

/** In characters. The newest exchange always fits. */
const EXCHANGES_BUDGET = 24_000;

export function termsSections({ exchanges, allow, knownFailing, flaky = [], needsProof }: Terms): string {
  return paragraphs(
    section(
      exchanges.some(({ question }) => question) ? 'Questions and answers' : 'Notes from the user',
      said(exchanges),
    ),
    section('What the user allows', bullets(granted(allow).map(({ line, meaning }) => `\`${line}\`. ${meaning}`))),
    section(
      'Proof is required',
      needsProof &&
        'The work is accepted only if a check fails without it and passes with it. Where none does yet, ' +
          'it needs a test that asserts the new behaviour.',
    ),
    section(
      'Known failures',
      knownFailing.length > 0 && 'These checks may fail. They block nothing, and are not part of this work:',
      bullets(knownFailing),
    ),
    section(
      'Flaky checks',
      flaky.length > 0 &&
        'These have failed and then passed on the same files. Run one again before you look for a cause:',
      bullets(flaky),
    ),
  );
}

/** As a plan writes them. */
export function allowLines(allow: Terms['allow']): string[] {
  return granted(allow).map(({ line }) => line);
}

function granted(allow: Terms['allow']): (typeof ALLOWANCES)[keyof Terms['allow']][] {
  return Object.entries(ALLOWANCES).flatMap(([name, words]) => (allow[name as keyof typeof allow] ? words : []));
}

function said(exchanges: readonly Exchange[]): string {
  let used = 0;
  const newest = exchanges
    .map(wordsOf)
    .reverse()
    .filter((text) => (used += text.length) <= EXCHANGES_BUDGET);
  const hasNotes = exchanges.some(({ note }) => note !== undefined);
  return paragraphs(hasNotes && 'What the user says here counts as part of the task.', ...newest.reverse());
}

function wordsOf({ question, note }: Exchange): string {
  if (question === undefined) return `The user says: ${note}`;
  const answer =
    note === undefined ? 'No note answers it. The task, as it stands now, may.' : `The user answered: ${note}`;
  return `The coder asked: ${clipMiddle(question, 4000)}\n${answer}`;
}

/** For those who judge a change, which would otherwise seem to go beyond its task. */
export function repairsSection(failedBefore: readonly string[] = []): string {
  return section(
    'Checks that were failing before the work began',
    failedBefore.length > 0 && 'The coder was told of these, so a fix for them belongs to the change:',
    bullets(failedBefore),
  );
}
