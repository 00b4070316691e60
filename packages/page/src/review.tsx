import type { JSX } from 'preact';
import type { PhaseReport, PlanReport } from './data.js';
import { Diff, Lines } from './diff.js';
import { count, dotted, spent } from './format.js';
import { GRADE_TONES, Mark, phaseName, Pill } from './marks.js';
import { Each, Jumps, Prose, Section } from './parts.js';
import type { Selection } from './selection.js';

type Props = { plan: PlanReport; phase: PhaseReport; selection: Selection };

/** All that is needed to judge one phase: what was asked, the evidence, what was said of it, and the change. */
export function Review({ plan, phase, selection }: Props): JSX.Element {
  const { description, criteria, concerns, summaries, evidence, proof, reviews, commits, diff } = phase;
  const tries = plan.iterations.filter(({ position }) => position === phase.position).length;
  const at = plan.phases.indexOf(phase);
  const around = { '← Previous phase': plan.phases[at - 1], 'Next phase →': plan.phases[at + 1] };
  const go = ({ position }: PhaseReport): void => selection.select(plan, { phase: position, at: 'phase' });
  return (
    <Section id="phase" title="Review" aside={plan.phases.length > 1 && <Jumps to={around} go={go} />}>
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
          <Each as="p" class="notice warn" of={concerns} />

          <div class="sides">
            <div>
              <h4>What was asked</h4>
              {description && <p class="prose">{description}</p>}
              {!description && criteria.length === 0 && <p class="quiet">The plan gives only the title.</p>}
              <ul class="bullets">
                <Each as="li" of={criteria} />
              </ul>
              {summaries.length > 0 && <h4>What the coder says</h4>}
              <Each as="blockquote" of={summaries} />
            </div>
            <div>
              <h4>Evidence</h4>
              {evidence.length === 0 && !proof && <p class="quiet">None{phase.done ? '' : ' yet'}.</p>}
              <ul class="bullets">
                <Each as="li" of={[proof?.reason, ...(proof?.details ?? []), ...evidence]} />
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
    </Section>
  );
}

function whyNoDiff({ iterations }: PlanReport, { position, byHand }: PhaseReport): string {
  const hasLanded =
    position > 0 ? !byHand : iterations.some((each) => each.position === position && each.result === 'completed');
  return hasLanded
    ? 'Its commits are not here: they were squashed or never made, or the clone is shallow.'
    : 'Ralph committed no work for it.';
}
