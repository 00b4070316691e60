import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { IterationReport, PlanReport } from './data.js';
import { duration, percent } from './format.js';
import { Mark, RESULT_TONES } from './marks.js';
import { wentWrong } from './selection.js';
import { scaleOf, splitOf } from './sums.js';

/** Above this many, bars are too narrow for a mark and a number each. */
const ROOMY = 48;

interface TimelineProps {
  plan: PlanReport;
  chosen: IterationReport;
  select(iteration: number): void;
  children: ComponentChildren;
}

/** One bar for each iteration. The bars are radio buttons, which gives them the arrow keys and a single tab stop. */
export function Timeline({ plan, chosen, select, children }: TimelineProps): JSX.Element {
  const { iterations } = plan;
  const roomy = iterations.length <= ROOMY;
  const top = useMemo(() => scaleOf(iterations), [plan]);
  // Drawn once, so that a key press costs the same with a thousand bars as with ten.
  const bars = useMemo(() => iterations.map((it) => <Bar it={it} top={top} roomy={roomy} />), [plan]);

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const input = pane.current?.querySelector<HTMLInputElement>(`input[value="${chosen.iteration}"]`);
    if (!pane.current || !input?.parentElement) return;
    input.checked = true;
    const { offsetLeft, offsetWidth } = input.parentElement;
    const { scrollLeft, clientWidth } = pane.current;
    const hidden = offsetLeft < scrollLeft || offsetLeft + offsetWidth > scrollLeft + clientWidth;
    if (hidden) pane.current.scrollLeft = offsetLeft - clientWidth / 2;
  }, [chosen]);

  const failures = iterations.filter(wentWrong);
  const jump = (label: string, to: IterationReport | undefined): JSX.Element => (
    <button type="button" aria-disabled={!to} onClick={() => to && select(to.iteration)}>
      {label}
    </button>
  );
  return (
    <>
      <div class="heading">
        <h2 id="timeline">Timeline</h2>
        <ul class="legend quiet">
          <li>
            <span class="agent" /> agent
          </li>
          <li>
            <span class="checks" /> checks
          </li>
          <li>
            <span class="other" /> git and waiting
          </li>
        </ul>
        {failures.length > 0 && (
          <span class="jumps">
            {jump(
              '← Earlier failure',
              failures.findLast(({ iteration }) => iteration < chosen.iteration),
            )}
            {jump(
              'Later failure →',
              failures.find(({ iteration }) => iteration > chosen.iteration),
            )}
          </span>
        )}
      </div>
      <div class="card">
        <div class="chart">
          <div class="axis quiet" aria-hidden>
            <span>{duration(top)}</span>
            <span>{duration(top / 2)}</span>
            <span>0</span>
          </div>
          <div
            class={`bars ${roomy ? 'roomy' : ''}`}
            ref={pane}
            role="radiogroup"
            aria-labelledby="timeline"
            onChange={({ target }) => select(Number((target as HTMLInputElement).value))}
          >
            {bars}
          </div>
        </div>
        {children}
      </div>
    </>
  );
}

function Bar({ it, top, roomy }: { it: IterationReport; top: number; roomy: boolean }): JSX.Element {
  const label = `Iteration ${it.iteration}: ${it.result}, ${duration(it.ms)}. ${it.title}`;
  const tone = RESULT_TONES[it.result];
  return (
    <label title={label}>
      <input type="radio" name="iteration" value={it.iteration} aria-label={label} />
      <span class={`stack ${it.ms > top ? 'cut' : ''}`}>
        {Object.entries(splitOf(it)).map(([kind, ms]) => (
          <span class={kind} style={{ height: percent(ms, Math.max(top, it.ms)) }} />
        ))}
      </span>
      {roomy ? <Mark tone={tone} /> : <span class={`tick ${tone}`} />}
      <span class="quiet number">{(roomy || it.iteration % 20 === 0) && it.iteration}</span>
    </label>
  );
}
