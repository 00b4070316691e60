import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { PlanReport, Report } from './data.js';
import { layOut } from './layout.js';
import { Mark, Progress, STANDING_TONES } from './marks.js';
import type { Selection } from './selection.js';
import { progressOf } from './sums.js';

const HEIGHT = 44;
const GAP = { x: 44, y: 12 };

interface Point {
  x: number;
  y: number;
}

/** Where a graph's nodes and edges go. Nodes are as wide as the longest name needs. */
export function drawingOf(projects: Report['projects']): {
  size: { width: number; height: number };
  node: { width: number; height: number };
  at(name: string): Point;
  boxOf(name: string): Record<'left' | 'top' | 'width' | 'height', string>;
  edges: { from: string; to: string; path: string }[];
} {
  const spots = layOut(projects);
  const node = { width: Math.max(152, ...projects.map(({ name }) => 84 + 8 * name.length)), height: HEIGHT };
  const at = (name: string): Point => {
    const { column = 0, row = 0 } = spots.get(name) ?? {};
    return { x: column * (node.width + GAP.x), y: row * (HEIGHT + GAP.y) };
  };
  const points = projects.map(({ name }) => at(name));
  return {
    size: {
      width: Math.max(...points.map(({ x }) => x)) + node.width,
      height: Math.max(...points.map(({ y }) => y)) + HEIGHT,
    },
    node,
    at,
    boxOf: (name) => ({
      left: `${at(name).x}px`,
      top: `${at(name).y}px`,
      width: `${node.width}px`,
      height: `${HEIGHT}px`,
    }),
    edges: projects.flatMap(({ name: from, dependencies }) =>
      dependencies.filter((to) => spots.has(to)).map((to) => ({ from, to, path: curve(at(from), at(to), node.width) })),
    ),
  };
}

interface GraphProps {
  projects: Report['projects'];
  plans: readonly PlanReport[];
  selection: Selection;
}

export function Graph({ projects, plans, selection }: GraphProps): JSX.Element {
  const { size, node, at, boxOf, edges } = useMemo(() => drawingOf(projects), [projects]);
  const { width, height } = size;
  const chosen = selection.plan?.project;

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (chosen === undefined || !pane.current) return;
    const { clientWidth, clientHeight } = pane.current;
    pane.current.scrollTo(
      at(chosen).x + (node.width - clientWidth) / 2,
      at(chosen).y + (node.height - clientHeight) / 2,
    );
  }, [chosen, projects.length]);

  const path = (near: boolean): string =>
    edges
      .filter(({ from, to }) => (from === chosen || to === chosen) === near)
      .map((edge) => edge.path)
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
          const style = boxOf(name);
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
function curve(from: Point, to: Point, width: number): string {
  const [x1, y1, y2] = [from.x + width, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const gap = GAP.x;
  const swing = (x: number, y: number, toY: number): string =>
    `C${x + gap / 2} ${y} ${x + gap / 2} ${toY} ${x + gap - 2} ${toY}`;
  const head = 'm-4-3.5l4 3.5l-4 3.5';
  if (to.x - x1 === gap) return `M${x1} ${y1}${swing(x1, y1, y2)}${head}`;
  // A longer edge runs between two rows, or it would seem to end at a node on its way.
  const lane = y2 + ((y1 < y2 ? -1 : 1) * (HEIGHT + GAP.y)) / 2;
  return `M${x1} ${y1}${swing(x1, y1, lane)}H${to.x - gap}${swing(to.x - gap, lane, y2)}${head}`;
}
