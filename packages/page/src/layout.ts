import type { PlanReport, Report } from './data.js';

type Projects = Report['projects'];
type Spot = { column: number; row: number };
type Phases = NonNullable<PlanReport['campaign']>['projects'];

/** A project, those that it uses and those that use it. */
export function around(projects: Projects, name: string): Projects {
  const used = new Set(projects.find((project) => project.name === name)?.dependencies);
  return projects.filter((each) => each.name === name || used.has(each.name) || each.dependencies.includes(name));
}

/** One entry for each project, however many phases name it. It stands as its next open phase does, and `needs` are names. */
export function byProject(phases: Phases): Phases {
  const names = new Map(phases.map(({ phase, name }) => [phase, name]));
  return [...new Set(names.values())].flatMap((name) => {
    const own = phases.filter((each) => each.name === name);
    const next =
      own.find(({ state }) => state === 'failing') ?? own.find(({ state }) => state !== 'done') ?? own.at(-1);
    const needs = new Set(own.flatMap((each) => each.needs.flatMap((need) => names.get(need) ?? [])));
    needs.delete(name);
    return next ? { ...next, needs: [...needs] } : [];
  });
}

/** Puts each project to the right of all that use it, and near their rows. An edge that closes a circle is ignored. */
export function layOut(projects: Projects): Map<string, Spot> {
  const users = new Map(projects.map(({ name }): [string, string[]] => [name, []]));
  for (const { name, dependencies } of projects) for (const used of dependencies) users.get(used)?.push(name);

  const depths = new Map<string, number>();
  const depthOf = (name: string): number => {
    if (!depths.has(name)) {
      depths.set(name, -1);
      depths.set(name, Math.max(-1, ...(users.get(name) ?? []).map(depthOf)) + 1);
    }
    return depths.get(name) ?? 0;
  };
  const columns: string[][] = [];
  for (const name of [...users.keys()].sort()) (columns[depthOf(name)] ??= []).push(name);

  const spots = new Map<string, Spot>();
  const pull = (name: string): number => {
    const rows = (users.get(name) ?? []).flatMap((user) => spots.get(user)?.row ?? []);
    return rows.reduce((total, row) => total + row / rows.length, 0);
  };
  columns.forEach((names, column) => {
    names.sort((a, b) => pull(a) - pull(b));
    names.forEach((name, row) => spots.set(name, { column, row }));
  });
  return spots;
}
