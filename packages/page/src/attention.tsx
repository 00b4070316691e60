import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { PlanReport } from './data.js';
import { count } from './format.js';
import { Mark, nameOf, phaseName } from './marks.js';
import type { Selection } from './selection.js';

const AT_FIRST = 4;

/** The landed work that a person should not take on trust. */
export function Attention({
  plans,
  selection,
}: {
  plans: readonly PlanReport[];
  selection: Selection;
}): JSX.Element | null {
  const [most, setMost] = useState(AT_FIRST);
  const listed = plans.flatMap((plan) =>
    plan.phases.flatMap((phase) => (phase.concerns.length > 0 ? { plan, phase } : [])),
  );
  if (listed.length === 0) return null;
  return (
    <section aria-labelledby="attention">
      <h2 id="attention">Review these first</h2>
      <div class="card">
        <ul class="attention">
          {listed.slice(0, most).map(({ plan, phase }) => (
            <li key={`${plan.path} ${phase.position}`}>
              <Mark tone="warn" />
              <div>
                <button
                  type="button"
                  class="link"
                  onClick={() => selection.select(plan, { phase: phase.position, at: 'phase' })}
                >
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
        {listed.length > most && (
          <button type="button" class="more" onClick={() => setMost(Infinity)}>
            Show {count(listed.length - most, 'more phase')}
          </button>
        )}
      </div>
    </section>
  );
}
