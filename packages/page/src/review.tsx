import type { JSX } from 'preact';
import { dotted, type PhaseReport, type PlanReport } from './data.js';
import { ChangeHeading, Diff } from './diff.js';
import { count, spent } from './format.js';
import { Each, Grade, Jumps, List, Mark, phaseName, Pill, Prose, Section } from './parts.js';
import type { PlanProps } from './selection.js';

/** All that is needed to judge one phase: what was asked, the evidence, what was said of it, and the change. */
export function Review({ plan, phase, selection }: PlanProps & { phase: PhaseReport }): JSX.Element {
  const { description, criteria, concerns, summaries, evidence, proof, reviews, commits, diff } = phase;
  const tries = plan.iterations.filter(({ position }) => position === phase.position).length;
  const tried = tries > 0 ? count(tries, 'iteration') : !proof && 'No iteration';
  const at = plan.phases.indexOf(phase);
  const around = { '← Previous phase': plan.phases[at - 1], 'Next phase →': plan.phases[at + 1] };
  const go = ({ position }: PhaseReport): void => selection.select(plan, { phase: position, at: 'phase' });
  return (
    <Section id="phase" title="Review" aside={plan.phases.length > 1 && <Jumps to={around} go={go} />}>
      <article class="review" key={phase.position}>
        <h3>
          {phaseName(phase)} <Grade phase={phase} />
          {!phase.done && <Pill tone="idle">open</Pill>}
        </h3>
        <p class="quiet">
          {dotted(
            phase.project,
            tried,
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
            <List class="bullets" of={criteria} />
            {summaries.length > 0 && <h4>What the coder says</h4>}
            <Each as="blockquote" of={summaries} />
          </div>
          <div>
            <h4>Evidence</h4>
            {evidence.length === 0 && !proof && <p class="quiet">None{phase.done ? '' : ' yet'}.</p>}
            <List class="bullets" of={[proof?.reason, ...(proof?.details ?? []), ...evidence]} />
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

        {(diff || phase.done) && <ChangeHeading title="Change" of={diff} />}
        <List
          class="commits"
          of={commits.map(({ sha, subject }) => [<code>{sha}</code>, ' ', <span class="quiet">{subject}</span>])}
        />
        {!diff && phase.done && <p class="quiet">{whyNoDiff(plan, phase)}</p>}
      </article>
      {diff && <Diff key={`diff ${phase.position}`} diff={diff} />}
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
