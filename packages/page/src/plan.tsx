import type { JSX } from 'preact';
import { Campaign } from './campaign.js';
import { Section, Steps } from './parts.js';
import type { RunReport } from './data.js';
import { count, dotted, moment, spent } from './format.js';
import { Failures } from './iteration.js';
import { Standing } from './marks.js';
import { Phases } from './phases.js';
import { Review } from './review.js';
import type { PlanProps } from './selection.js';
import { Timeline } from './timeline.js';

export function Plan({ plan, selection }: PlanProps): JSX.Element {
  const { phase, iteration } = selection;
  const { lastRun, attempts, parkedElsewhere } = plan;
  const parked = [
    ...attempts.map(({ iteration, what, show }) => ({ purpose: `Iteration ${iteration}: ${what}`, command: show })),
    ...parkedElsewhere.map(({ purpose, command }) => ({ purpose: `${purpose}: not in this clone`, command })),
  ];
  const where =
    parkedElsewhere.length > 0 ? 'Work that was not pushed is where the loop ran' : 'Not accepted, and not lost';
  const title = [`${plan.title || plan.path} `, <Standing plan={plan} />];
  return (
    <>
      <Section id="plan" title={title} aside={dotted(plan.project, plan.path)}>
        {plan.phases.length > 0 ? <Phases plan={plan} selection={selection} /> : <p class="foot">{plan.reason}</p>}
        {lastRun && (
          <div class="foot">
            <p class="quiet">{runInWords(lastRun)}</p>
            <Failures checks={lastRun.failures} />
          </div>
        )}
      </Section>

      <Campaign plan={plan} selection={selection} />

      {phase && <Review plan={plan} phase={phase} selection={selection} />}

      {iteration && <Timeline plan={plan} chosen={iteration} selection={selection} />}

      {parked.length > 0 && (
        <Section id="parked" title="Parked work" aside={where} card="parked">
          <Steps steps={parked} />
        </Section>
      )}
    </>
  );
}

function runInWords(run: RunReport): string {
  return dotted(
    `Latest run: ${moment(run.startedAt)}`,
    run.agent,
    `${count(run.phasesFinished, 'phase')} in ${count(run.iterations, 'iteration')}`,
    spent(run),
    run.outcome && `ended as ${run.outcome}`,
  );
}
