import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Report } from './data.js';
import { layOut } from './layout.js';

const HEIGHT = 44;
const GAP = { x: 44, y: 12 };

type Point = { x: number; y: number };

export interface GraphProps {
  projects: Report['projects'];
  label: string;
  /** Its edges stand out, and the pane scrolls to it. */
  chosen?: string;
  /** Undefined for a project that has only its name to show. */
  nodeOf(name: string): { title?: string; mark: JSX.Element; rest: ComponentChildren; select(): void } | undefined;
}

export function Graph({ projects, label, chosen, nodeOf }: GraphProps): JSX.Element {
  const spots = useMemo(() => layOut(projects), [projects]);
  // Nodes are as wide as the longest name needs.
  const nodeWidth = Math.max(152, ...projects.map(({ name }) => 84 + 8 * name.length));
  const at = (name: string): Point => {
    const { column = 0, row = 0 } = spots.get(name) ?? {};
    return { x: column * (nodeWidth + GAP.x), y: row * (HEIGHT + GAP.y) };
  };
  const width = Math.max(...projects.map(({ name }) => at(name).x)) + nodeWidth;
  const height = Math.max(...projects.map(({ name }) => at(name).y)) + HEIGHT;

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (chosen === undefined || !pane.current) return;
    const { clientWidth, clientHeight } = pane.current;
    pane.current.scrollTo(at(chosen).x + (nodeWidth - clientWidth) / 2, at(chosen).y + (HEIGHT - clientHeight) / 2);
  }, [chosen, projects.length]);

  const edges = projects.flatMap(({ name: from, dependencies }) => dependencies.map((to) => ({ from, to })));
  const path = (near: boolean): string =>
    edges
      .filter(({ from, to }) => spots.has(to) && (from === chosen || to === chosen) === near)
      .map(({ from, to }) => curve(at(from), at(to), nodeWidth))
      .join('');

  return (
    <div class="graph" ref={pane} tabIndex={0} role="group" aria-label={label}>
      <div class="canvas" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden>
          <path d={path(false)} />
          <path d={path(true)} class="near" />
        </svg>
        {projects.map(({ name }) => {
          const node = nodeOf(name);
          const { x, y } = at(name);
          const style = { left: `${x}px`, top: `${y}px`, width: `${nodeWidth}px`, height: `${HEIGHT}px` };
          const box = { style, title: node?.title ?? name };
          return node ? (
            <button key={name} {...box} class="node" tabIndex={-1} aria-pressed={name === chosen} onClick={node.select}>
              {node.mark}
              <strong>{name}</strong>
              {node.rest}
            </button>
          ) : (
            <div key={name} {...box} class="node planless">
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
