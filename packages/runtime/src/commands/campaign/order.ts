import type { ProjectGraph } from '../../checks/nx/graph.js';
import { circlesOf } from '../../plan/circles.js';

/**
 * The chosen projects, libraries first, each with the nearest chosen ones that must be done before it, be that through
 * projects that were not chosen. Projects that use each other in a circle go one after another.
 */
export function orderProjects(graph: ProjectGraph, chosen: ReadonlySet<string>): Map<string, string[]> {
  const usesOf = (name: string): readonly string[] => graph.get(name)?.dependencies ?? [];
  /** What the users of a project must wait for. */
  const barrier = new Map<string, string[]>();
  const placed = new Map<string, { needs: string[]; depth: number }>();

  for (const circle of circlesOf([...graph.keys()].sort(), usesOf)) {
    let needs = [...new Set(circle.flatMap(usesOf).flatMap((used) => barrier.get(used) ?? []))].sort();
    for (const name of circle.filter((member) => chosen.has(member)).sort()) {
      const depth = needs.reduce((most, need) => Math.max(most, (placed.get(need)?.depth ?? 0) + 1), 0);
      placed.set(name, { needs, depth });
      needs = [name];
    }
    for (const name of circle) barrier.set(name, needs);
  }
  const ordered = [...placed].sort(
    ([a, one], [b, other]) => one.depth - other.depth || a.localeCompare(b, 'en', { numeric: true }),
  );
  return new Map(ordered.map(([name, { needs }]) => [name, needs]));
}
