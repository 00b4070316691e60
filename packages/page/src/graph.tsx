import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { PlanReport, Report } from './data.js';
import { layOut } from './layout.js';
import { Mark, Progress, STANDING_TONES } from './marks.js';
import type { Selection } from './selection.js';
import { progressOf } from './sums.js';

export const NODE = { width: 152, height: 44 };
export const STEP = { x: 196, y: 56 };

interface GraphProps {
  projects: Report['projects'];
  plans: readonly PlanReport[];
  selection: Selection;
}

export function Graph({ projects, plans, selection }: GraphProps): JSX.Element {
  const spots = useMemo(() => layOut(projects), [projects]);
  const chosen = selection.plan?.project;
  const at = (name: string): { x: number; y: number } => {
    const { column = 0, row = 0 } = spots.get(name) ?? {};
    return { x: column * STEP.x, y: row * STEP.y };
  };
  const width = Math.max(...projects.map(({ name }) => at(name).x)) + NODE.width;
  const height = Math.max(...projects.map(({ name }) => at(name).y)) + NODE.height;

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (chosen === undefined || !pane.current) return;
    const { clientWidth, clientHeight } = pane.current;
    pane.current.scrollTo(
      at(chosen).x + (NODE.width - clientWidth) / 2,
      at(chosen).y + (NODE.height - clientHeight) / 2,
    );
  }, [chosen, projects.length]);

  const edges = projects.flatMap(({ name, dependencies }) =>
    dependencies.filter((used) => spots.has(used)).map((used) => ({ from: name, to: used })),
  );
  const path = (near: boolean): string =>
    edges
      .filter(({ from, to }) => (from === chosen || to === chosen) === near)
      .map(({ from, to }) => curve(at(from), at(to)))
      .join('');

  return (
    <div
      class="graph"
      ref={pane}
      tabIndex={0}
      role="group"
      aria-label="Project graph. Each project uses those to its right."
    >
      <div class="canvas" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden>
          <path d={path(false)} />
          <path d={path(true)} class="near" />
        </svg>
        {projects.map(({ name }) => {
          const plan = name === chosen ? selection.plan : plans.find(({ project }) => project === name);
          const style = {
            left: `${at(name).x}px`,
            top: `${at(name).y}px`,
            width: `${NODE.width}px`,
            height: `${NODE.height}px`,
          };
          return plan ? (
            <button
              type="button"
              key={name}
              class="node"
              style={style}
              title={name}
              tabIndex={-1}
              aria-pressed={name === chosen}
              onClick={() => selection.select(plan)}
            >
              <Mark tone={STANDING_TONES[plan.standing]} label={plan.label} />
              <strong>{name}</strong>
              <span class="quiet figure">
                {progressOf(plan).done}/{progressOf(plan).total}
              </span>
              <Progress plan={plan} />
            </button>
          ) : (
            <div key={name} class="node planless" style={style} title={name}>
              <span>{name}</span>
            </div>
          );
        })}
      </div>
    </div>
  );
}

/** From one node's right edge to the other's left, with an arrowhead. */
export function curve(from: { x: number; y: number }, to: { x: number; y: number }): string {
  const [x1, y1, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
  const gap = STEP.x - NODE.width;
  const swing = (x: number, y: number, toY: number): string =>
    `C${x + gap / 2} ${y} ${x + gap / 2} ${toY} ${x + gap - 2} ${toY}`;
  const head = 'm-4-3.5l4 3.5l-4 3.5';
  if (to.x - from.x === STEP.x) return `M${x1} ${y1}${swing(x1, y1, y2)}${head}`;
  // A longer edge runs between two rows, or it would seem to end at a node on its way.
  const lane = y2 + (y1 < y2 ? -STEP.y : STEP.y) / 2;
  return `M${x1} ${y1}${swing(x1, y1, lane)}H${to.x - gap}${swing(to.x - gap, lane, y2)}${head}`;
}
