import type { JSX } from 'preact';
import type { PhaseReport, PlanReport } from './data.js';
import { Diff, Lines } from './diff.js';
import { count, dotted, spent } from './format.js';
import { GRADE_TONES, Mark, phaseName, Pill } from './marks.js';
import { Prose } from './prose.js';
import type { Selection } from './selection.js';

/** All that is needed to judge one phase: what was asked, the evidence, what was said of it, and the change. */
export function Review({
  plan,
  phase,
  selection,
}: {
  plan: PlanReport;
  phase: PhaseReport;
  selection: Selection;
}): JSX.Element {
  const { description, criteria, concerns, summaries, evidence, proof, reviews, commits, diff } = phase;
  const tries = plan.iterations.filter(({ position }) => position === phase.position).length;
  const at = plan.phases.indexOf(phase);
  const jump = (label: string, to: PhaseReport | undefined): JSX.Element => (
    <button
      type="button"
      aria-disabled={!to}
      onClick={() => to && selection.select(plan, { phase: to.position, at: 'phase' })}
    >
      {label}
    </button>
  );
  return (
    <section id="phase" tabIndex={-1} aria-labelledby="review">
      <div class="heading">
        <h2 id="review">Review</h2>
        {plan.phases.length > 1 && (
          <span class="jumps">
            {jump('← Previous phase', plan.phases[at - 1])}
            {jump('Next phase →', plan.phases[at + 1])}
          </span>
        )}
      </div>
      <article class="card" key={phase.position}>
        <div class="review">
          <h3>
            {phaseName(phase)} {proof && <Pill tone={GRADE_TONES[proof.grade]}>{proof.grade}</Pill>}
            {!phase.done && <Pill tone="idle">open</Pill>}
          </h3>
          <p class="quiet">
            {dotted(
              phase.project,
              tries > 0 ? count(tries, 'iteration') : !phase.proof && 'No iteration',
              commits.length > 0 && count(commits.length, 'commit'),
              tries > 0 && spent(phase),
            )}
          </p>
          {concerns.map((concern) => (
            <p class="notice warn">{concern}</p>
          ))}

          <div class="sides">
            <div>
              <h4>What was asked</h4>
              {description && <p class="prose">{description}</p>}
              {!description && criteria.length === 0 && <p class="quiet">The plan gives only the title.</p>}
              <ul class="bullets">
                {criteria.map((criterion) => (
                  <li>{criterion}</li>
                ))}
              </ul>
              {summaries.length > 0 && <h4>What the coder says</h4>}
              {summaries.map((summary) => (
                <blockquote>{summary}</blockquote>
              ))}
            </div>
            <div>
              <h4>Evidence</h4>
              {evidence.length === 0 && !proof && <p class="quiet">None{phase.done ? '' : ' yet'}.</p>}
              <ul class="bullets">
                {proof && <li>{proof.reason}</li>}
                {[...(proof?.details ?? []), ...evidence].map((line) => (
                  <li>{line}</li>
                ))}
              </ul>
              {reviews.length > 0 && <h4>Reviews</h4>}
              {reviews.map(({ iteration, role, approved, words, html = '' }) => (
                <details class="verdict" open={approved}>
                  <summary>
                    <Mark tone={approved ? 'good' : 'bad'} />
                    The {role} {approved ? 'approved' : 'rejected'} it in iteration {iteration}
                  </summary>
                  {words ? (
                    <blockquote>
                      <Prose html={html} />
                    </blockquote>
                  ) : (
                    <p class="quiet">No reasons are recorded.</p>
                  )}
                </details>
              ))}
            </div>
          </div>

          {(diff || phase.done) && (
            <h4>
              Change {diff && <span class="quiet">{count(diff.files, 'file')}</span>} {diff && <Lines of={diff} />}
            </h4>
          )}
          <ul class="commits">
            {commits.map(({ sha, subject }) => (
              <li>
                <code>{sha}</code> <span class="quiet">{subject}</span>
              </li>
            ))}
          </ul>
          {!diff && phase.done && <p class="quiet">{whyNoDiff(plan, phase)}</p>}
        </div>
        {diff && <Diff diff={diff} />}
      </article>
    </section>
  );
}

function whyNoDiff({ iterations }: PlanReport, { position, byHand }: PhaseReport): string {
  const hasLanded =
    position > 0 ? !byHand : iterations.some((each) => each.position === position && each.result === 'completed');
  return hasLanded
    ? 'Its commits are not here: they were squashed or never made, or the clone is shallow.'
    : 'Ralph committed no work for it.';
}
