import type { ProjectGraph } from '../../checks/nx/graph.js';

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

/** The strongly connected components, each after all that it uses (Kosaraju's algorithm). */
export function circlesOf(names: readonly string[], usesOf: (name: string) => readonly string[]): string[][] {
  const users = new Map(names.map((name): [string, string[]] => [name, []]));
  for (const name of names) for (const used of usesOf(name)) users.get(used)?.push(name);
  const [seen, assigned] = [new Set<string>(), new Set<string>()];
  return names
    .flatMap((name) => walk(name, (each) => users.get(each) ?? [], seen))
    .reverse()
    .map((name) => walk(name, usesOf, assigned))
    .filter((circle) => circle.length > 0);
}

/** What can be reached and was not `seen`, each after its successors. It keeps its own stack, for long chains. */
function walk(start: string, successorsOf: (name: string) => readonly string[], seen: Set<string>): string[] {
  const finished: string[] = [];
  const path = seen.has(start) ? [] : [{ name: start, next: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    seen.add(top.name);
    const successor = successorsOf(top.name)[top.next++];
    if (successor === undefined) {
      finished.push(top.name);
      path.pop();
    } else if (!seen.has(successor)) {
      path.push({ name: successor, next: 0 });
    }
  }
  return finished;
}
