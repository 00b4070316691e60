import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Steps } from './command.js';
import type { PlanReport } from './data.js';
import { count } from './format.js';
import { nameOf, Pill, STANDING_TONES } from './marks.js';
import type { Selection } from './selection.js';

const AT_FIRST = 3;

/** Why each unfinished plan stopped, and what to type. */
export function NextSteps({
  plans,
  selection,
}: {
  plans: readonly PlanReport[];
  selection: Selection;
}): JSX.Element | null {
  const [most, setMost] = useState(AT_FIRST);
  const unfinished = plans.filter(({ standing }) => standing !== 'done');
  const listed = unfinished.length > 0 ? unfinished : plans.filter(({ steps }) => steps.length > 0);
  if (listed.length === 0) return null;
  return (
    <section aria-labelledby="next">
      <h2 id="next">What to do next</h2>
      <div class="card">
        {listed.slice(0, most).map((plan) => {
          const { failure } = plan;
          return (
            <article class="next" key={plan.path}>
              <div>
                <h3>
                  {nameOf(plan)} <Pill tone={STANDING_TONES[plan.standing]}>{plan.label}</Pill>
                </h3>
                <p>{plan.reason}</p>
                {failure !== undefined && (
                  <button
                    type="button"
                    class="link"
                    onClick={() => selection.select(plan, { iteration: failure, at: 'iteration' })}
                  >
                    See what went wrong in iteration {failure}
                  </button>
                )}
              </div>
              <Steps steps={plan.steps} />
            </article>
          );
        })}
        {listed.length > most && (
          <button type="button" class="more" onClick={() => setMost(Infinity)}>
            Show {count(listed.length - most, 'more plan')}
          </button>
        )}
      </div>
    </section>
  );
}
