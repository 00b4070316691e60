import type { JSX } from 'preact';
import { Campaign } from './campaign.js';
import { Steps } from './command.js';
import type { PlanReport, RunReport } from './data.js';
import { count, dotted, moment, spent } from './format.js';
import { Failures, Iteration } from './iteration.js';
import { Pill, STANDING_TONES } from './marks.js';
import { Phases } from './phases.js';
import { Review } from './review.js';
import type { Selection } from './selection.js';
import { Timeline } from './timeline.js';

export function Plan({ plan, selection }: { plan: PlanReport; selection: Selection }): JSX.Element {
  const { phase, iteration } = selection;
  const { lastRun, attempts, parkedElsewhere } = plan;
  const parked = [
    ...attempts.map(({ iteration, what, show }) => ({ purpose: `Iteration ${iteration}: ${what}`, command: show })),
    ...parkedElsewhere.map(({ purpose, command }) => ({ purpose: `${purpose}: not in this clone`, command })),
  ];
  return (
    <>
      <section id="plan" tabIndex={-1} aria-labelledby="plan-title">
        <div class="heading">
          <h2 id="plan-title">
            {plan.title || plan.path} <Pill tone={STANDING_TONES[plan.standing]}>{plan.label}</Pill>
          </h2>
          <span class="quiet">{dotted(plan.project, plan.path)}</span>
        </div>
        <div class="card">
          {plan.phases.length > 0 ? <Phases plan={plan} selection={selection} /> : <p class="foot">{plan.reason}</p>}
          {lastRun && (
            <div class="foot">
              <p class="quiet">{runInWords(lastRun)}</p>
              <Failures checks={lastRun.failures} />
            </div>
          )}
        </div>
      </section>

      <Campaign plan={plan} selection={selection} />

      {phase && <Review plan={plan} phase={phase} selection={selection} />}

      {iteration && (
        <section id="iteration" tabIndex={-1} aria-labelledby="timeline">
          <Timeline plan={plan} chosen={iteration} select={(number) => selection.adjust({ iteration: number })}>
            <Iteration it={iteration} />
          </Timeline>
        </section>
      )}

      {parked.length > 0 && (
        <section aria-labelledby="parked">
          <div class="heading">
            <h2 id="parked">Parked work</h2>
            <span class="quiet">
              {parkedElsewhere.length > 0
                ? 'Work that was not pushed is where the loop ran'
                : 'Not accepted, and not lost'}
            </span>
          </div>
          <div class="card parked">
            <Steps steps={parked} />
          </div>
        </section>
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
