import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { concernsOf, evidenceOf, type PhaseWork } from '../description/work.js';
import { proofLines } from '../../proof.js';
import type { StoredIteration, StoredRefusal } from '../stored-iteration.js';
import { clip, plain } from '../../text/words.js';
import type { PhaseReview, PlanReport } from './data.js';

const LONGEST_DESCRIPTION = 20_000;

/** What a person needs to judge a phase, but for its diff. */
export function reviewOf(work: PhaseWork, redact: (text: string) => string): PhaseReview {
  const { description, criteria, project, byHand, completion, accepted, iterations, judged, done } = work;
  const proof = completion?.proof;
  return {
    description: clip(redact(description), LONGEST_DESCRIPTION),
    criteria,
    project,
    byHand,
    concerns: concernsOf(work),
    summaries: [...new Set(accepted.flatMap(({ summary }) => summary ?? []))],
    evidence: done && judged ? evidenceOf({ ...judged, proof: undefined }) : [],
    proof: proof && { grade: proof.grade, reason: proof.reason, details: proofLines(proof).slice(1) },
    reviews: iterations.flatMap(reviewsIn),
  };
}

/**
 * A refusal as a headline, and the words that go beneath it. The message of a role that read the work
 * repeats the start of those words, on one line.
 */
export function splitRefusal(refusal: StoredRefusal, roles: StoredIteration['roles']): StoredRefusal {
  const { rule, message, detail, files, moreFiles } = refusal;
  const turn = roles.findLast(({ role }) => role === rule);
  const [, headline, gist] = (turn && /^(.+?): (.+)$/s.exec(message)) ?? [];
  if (!headline) return { rule, message, detail, ...(files && { files }), ...(moreFiles && { moreFiles }) };
  return { rule, message: `${headline}.`, detail: turn?.words ?? detail ?? gist };
}

function reviewsIn({ iteration, roles, refusals }: StoredIteration): PhaseReview['reviews'] {
  return roles.flatMap(({ role, result, words }) => {
    if (result !== 'approved' && result !== 'rejected') return [];
    const refusal = refusals.find(({ rule }) => rule === role);
    const said = words ?? (refusal && splitRefusal(refusal, roles).detail);
    return { iteration, role, approved: result === 'approved', words: said ?? '' };
  });
}

/** Renders what the reviewer and the architect wrote. It must be redacted already. */
export function renderVerdicts(plans: readonly PlanReport[]): void {
  const Markdown = createRequire(import.meta.url)('markdown-it/browser') as typeof MarkdownIt;
  const parser = new Markdown({ html: false, breaks: true }).disable(['link', 'image', 'autolink', 'reference']);
  // A verdict's headings are not part of the page's outline, and the page's policy allows no inline style.
  const render = (text: string): string =>
    parser
      .render(plain(text))
      .replace(/<(\/?)h\d>/g, '<$1h5>')
      .replace(/ style="[^"]*"/g, '');
  for (const { phases, iterations } of plans) {
    for (const review of phases.flatMap(({ reviews }) => reviews)) review.html = render(review.words);
    for (const { refusals, roles } of iterations) {
      const judges = new Set<string>(roles.map(({ role, result }) => (result === 'rejected' ? role : '')));
      for (const refusal of refusals) if (judges.has(refusal.rule)) refusal.html = render(refusal.detail ?? '');
    }
  }
}
