import type { Project, ProjectGraph } from '../verifier.js';

/** The innermost project around a path from the workspace root. */
export function projectOf(graph: ProjectGraph, path: string): Project | undefined {
  let found: Project | undefined;
  for (const project of graph.values()) {
    const inside = project.root === '.' || path === project.root || path.startsWith(`${project.root}/`);
    if (inside && (!found || found.root === '.' || project.root.length > found.root.length)) found = project;
  }
  return found;
}

/** The projects that use any of `names`, directly or through others. */
export function dependentsOf(graph: ProjectGraph, names: Iterable<string>): string[] {
  const users = new Map<string, string[]>();
  for (const { name, dependencies } of graph.values()) {
    for (const dependency of dependencies) users.set(dependency, [...(users.get(dependency) ?? []), name]);
  }
  const start = new Set(names);
  const reached = new Set(start);
  for (const name of reached) for (const user of users.get(name) ?? []) reached.add(user);
  return [...reached].filter((name) => !start.has(name));
}
