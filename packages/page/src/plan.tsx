import type { JSX } from 'preact';
import { Campaign } from './campaign.js';
import { Steps } from './command.js';
import type { PlanReport, RunReport } from './data.js';
import { count, dotted, moment, spent } from './format.js';
import { Failures } from './iteration.js';
import { Standing } from './marks.js';
import { Phases } from './phases.js';
import { Review } from './review.js';
import type { Selection } from './selection.js';
import { Timeline } from './timeline.js';
import { Section } from './parts.js';

export function Plan({ plan, selection }: { plan: PlanReport; selection: Selection }): JSX.Element {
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
        <div class="card">
          {plan.phases.length > 0 ? <Phases plan={plan} selection={selection} /> : <p class="foot">{plan.reason}</p>}
          {lastRun && (
            <div class="foot">
              <p class="quiet">{runInWords(lastRun)}</p>
              <Failures checks={lastRun.failures} />
            </div>
          )}
        </div>
      </Section>

      <Campaign plan={plan} selection={selection} />

      {phase && <Review plan={plan} phase={phase} selection={selection} />}

      {iteration && (
        <Timeline plan={plan} chosen={iteration} select={(number) => selection.adjust({ iteration: number })} />
      )}

      {parked.length > 0 && (
        <Section id="parked" title="Parked work" aside={where}>
          <div class="card parked">
            <Steps steps={parked} />
          </div>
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
