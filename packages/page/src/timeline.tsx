import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { IterationReport } from './data.js';
import { duration, percent } from './format.js';
import { Mark, RESULT_TONES } from './marks.js';
import type { PlanProps } from './selection.js';
import { scaleOf, splitOf } from './sums.js';
import { Each, Jumps, Section } from './parts.js';
import { Iteration } from './iteration.js';

/** Above this many, bars are too narrow for a mark and a number each. */
const ROOMY = 48;
const PARTS = { agent: 'agent', checks: 'checks', other: 'git and waiting' };

/** One bar for each iteration. The bars are radio buttons, which gives them the arrow keys and a single tab stop. */
export function Timeline({ plan, chosen, selection }: PlanProps & { chosen: IterationReport }): JSX.Element {
  const select = (iteration: number): void => selection.adjust({ iteration });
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

  const failures = iterations.filter(({ result }) => RESULT_TONES[result] === 'bad' || result === 'blocked');
  const around = {
    '← Earlier failure': failures.findLast(({ iteration }) => iteration < chosen.iteration),
    'Later failure →': failures.find(({ iteration }) => iteration > chosen.iteration),
  };
  const legend = Object.entries(PARTS).map(([kind, name]) => (
    <li>
      <span class={kind} /> {name}
    </li>
  ));
  const jumps = failures.length > 0 && <Jumps to={around} go={({ iteration }) => select(iteration)} />;
  return (
    <Section id="iteration" title="Timeline" aside={[<ul class="legend quiet">{legend}</ul>, jumps]}>
      <div class="chart">
        <div class="axis quiet" aria-hidden>
          <Each as="span" of={[duration(top), duration(top / 2), '0']} />
        </div>
        <div
          class={`bars ${roomy ? 'roomy' : ''}`}
          ref={pane}
          role="radiogroup"
          aria-labelledby="iteration-title"
          onChange={({ target }) => select(Number((target as HTMLInputElement).value))}
        >
          {bars}
        </div>
      </div>
      <Iteration it={chosen} />
    </Section>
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
