import { concernsOf, evidenceOf } from '../description/evidence.js';
import type { PhaseWork } from '../description/work.js';
import { proofLines } from '../../proof.js';
import type { StoredIteration, StoredRefusal } from '../stored-iteration.js';
import { clip } from '../../text/words.js';
import type { PhaseReview } from './data.js';

const LONGEST_DESCRIPTION = 20_000;

/** What a person needs to judge a phase, but for its diff. */
export function reviewOf(work: PhaseWork, redact: (text: string) => string): PhaseReview {
  const { description, criteria, byHand, completion, accepted, iterations, judged, done } = work;
  const proof = completion?.proof;
  return {
    description: clip(redact(description), LONGEST_DESCRIPTION),
    criteria,
    project: work.project,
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
export function splitRefusal(
  { rule, message, detail, files, moreFiles }: StoredRefusal,
  roles: StoredIteration['roles'],
): StoredRefusal {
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
