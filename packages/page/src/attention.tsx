import type { JSX } from 'preact';
import type { PlanReport } from './data.js';
import { Mark, nameOf, phaseName, Standing } from './marks.js';
import type { Selection } from './selection.js';
import { Section, Steps, useFirst } from './parts.js';

type Props = { plans: readonly PlanReport[]; selection: Selection };

/** The landed work that a person should not take on trust. */
export function Attention({ plans, selection }: Props): JSX.Element | null {
  const listed = plans.flatMap((plan) =>
    plan.phases.flatMap((phase) => (phase.concerns.length > 0 ? { plan, phase } : [])),
  );
  const [shown, more] = useFirst(listed, 4, 'phase');
  if (listed.length === 0) return null;
  return (
    <Section id="attention" title="Review these first">
      <ul class="attention">
        {shown.map(({ plan, phase }) => (
          <li key={`${plan.path} ${phase.position}`}>
            <Mark tone="warn" />
            <div>
              <button class="link" onClick={() => selection.select(plan, { phase: phase.position, at: 'phase' })}>
                {plans.length > 1 && `${nameOf(plan)} · `}
                {phaseName(phase)}
              </button>
              <p>
                {phase.concerns[0]}{' '}
                {phase.concerns.length > 1 && <span class="quiet">And {phase.concerns.length - 1} more.</span>}
              </p>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </Section>
  );
}

/** Why each unfinished plan stopped, and what to type. */
export function NextSteps({ plans, selection }: Props): JSX.Element | null {
  const unfinished = plans.filter(({ standing }) => standing !== 'done');
  const listed = unfinished.length > 0 ? unfinished : plans.filter(({ steps }) => steps.length > 0);
  const [shown, more] = useFirst(listed, 3, 'plan');
  if (listed.length === 0) return null;
  return (
    <Section id="next" title="What to do next">
      {shown.map((plan) => (
        <article class="next" key={plan.path}>
          <div>
            <h3>
              {nameOf(plan)} <Standing plan={plan} />
            </h3>
            <p>{plan.reason}</p>
            {plan.failure !== undefined && (
              <button class="link" onClick={() => selection.select(plan, { iteration: plan.failure, at: 'iteration' })}>
                See what went wrong in iteration {plan.failure}
              </button>
            )}
          </div>
          <Steps steps={plan.steps} />
        </article>
      ))}
      {more}
    </Section>
  );
}
