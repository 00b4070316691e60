import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { duration, groupBy, type PhaseReport } from './data.js';
import { Lines } from './diff.js';
import { count, dollars, percent, tokens } from './format.js';
import { Grade, Mark, Pill, RESULT_TONES, type Tone } from './parts.js';
import type { PlanProps } from './selection.js';

const AT_FIRST = 12;
const MARKS_SHOWN = 6;

export function Phases({ plan, selection }: PlanProps): JSX.Element {
  const { phases } = plan;
  const [all, setAll] = useState(phases.length <= AT_FIRST + 2);
  const tries = useMemo(() => groupBy(plan.iterations, ({ position }) => position), [plan]);
  const weight = (phase: PhaseReport): number => (priced ? phase.costUsd : counted ? phase.tokens : phase.ms) ?? 0;
  const counted = phases.some((phase) => phase.tokens !== undefined);
  const priced = phases.some((phase) => phase.costUsd !== undefined);
  const heaviest = phases.reduce((most, phase) => Math.max(most, weight(phase)), 0);

  // Of a long plan, the phases around the place that the work has reached.
  const open = phases.findIndex(({ done, optional }) => !done && !optional);
  const start = Math.max(0, Math.min(phases.length - AT_FIRST, open < 0 ? Infinity : open - AT_FIRST + 4));
  const shown = all ? phases : phases.slice(start, start + AT_FIRST);

  return (
    <>
      <table class="phases">
        <thead>
          <tr>
            <th>Phase</th>
            <th class="wide">Iterations</th>
            <th class="wide">Commit</th>
            <th class="wide figure">Lines</th>
            <th class={`figure ${counted ? 'wide' : ''}`}>Time</th>
            {counted && <th class="figure">Tokens</th>}
            {priced && <th class="figure">Cost</th>}
            <td class="wide share" />
          </tr>
        </thead>
        <tbody>
          {shown.map((phase) => {
            const own = tries.get(phase.position) ?? [];
            const commit = phase.commits.at(-1);
            const more = phase.commits.length > 1 && `+${phase.commits.length - 1}`;
            const [tone, state] = stateOf(phase, own.length > 0);
            return (
              <tr key={phase.position} aria-current={phase === selection.phase}>
                <th scope="row">
                  <div class="phase">
                    <Mark tone={tone} label={state} />
                    <span class="quiet number">{phase.position || ''}</span>
                    <div>
                      <button
                        class={phase.done || own.length > 0 ? '' : 'quiet'}
                        onClick={() => selection.select(plan, { phase: phase.position, at: 'phase' })}
                      >
                        {phase.title} {state === 'optional' && '(optional)'}
                      </button>{' '}
                      <Grade phase={phase} />
                      {phase.byHand && <Pill tone="warn">ticked by hand</Pill>}
                      {!phase.done && phase.refusal && <p class="bad">{phase.refusal}</p>}
                      {commit && (
                        <p class="narrow quiet">
                          <code>{commit.sha}</code> {more} {phase.diff && <Lines of={phase.diff} />}
                        </p>
                      )}
                    </div>
                  </div>
                </th>
                <td class="wide">
                  <span class="tries" role="img" aria-label={count(own.length, 'iteration')}>
                    {own.length > MARKS_SHOWN && <span class="quiet">+{own.length - MARKS_SHOWN}</span>}
                    {own.slice(-MARKS_SHOWN).map(({ iteration, result }) => (
                      <span
                        title={`Iteration ${iteration}: ${result}`}
                        onClick={() => selection.select(plan, { iteration, at: 'iteration' })}
                      >
                        <Mark tone={RESULT_TONES[result]} />
                      </span>
                    ))}
                  </span>
                </td>
                <td class="wide quiet" title={phase.commits.map(({ sha, subject }) => `${sha} ${subject}`).join('\n')}>
                  <code>{commit?.sha}</code> {more}
                </td>
                <td class="wide figure">{phase.diff && <Lines of={phase.diff} />}</td>
                <td class={`figure ${counted ? 'wide' : ''}`}>{phase.ms > 0 && duration(phase.ms)}</td>
                {counted && <td class="figure">{tokens(phase.tokens)}</td>}
                {priced && <td class="figure">{dollars(phase.costUsd)}</td>}
                <td class="wide share" aria-hidden>
                  <span class="agent" style={{ width: percent(weight(phase), heaviest) }} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {!all && (
        <button class="more" onClick={() => setAll(true)}>
          Show all {count(phases.filter(({ position }) => position > 0).length, 'phase')}
        </button>
      )}
    </>
  );
}

function stateOf({ done, optional, refusal, concerns }: PhaseReport, begun: boolean): [Tone, string] {
  if (done) return concerns.length > 0 ? ['warn', 'done, and needs a look'] : ['good', 'done'];
  if (refusal) return ['bad', 'refused'];
  return begun ? ['busy', 'begun'] : ['idle', optional ? 'optional' : 'open'];
}
