import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { errorCode, RalphError, unlessRefused, UsageError } from '../../errors.js';
import { findPlan, planHome } from '../../plan/find.js';
import { finishCommand } from '../../workspace/program.js';
import type { Location } from '../../workspace/locate.js';
import { isInside, readText, relativePath, replaceFile } from '../../text/files.js';
import { dependentsOf, projectOf, type Project } from '../../checks/nx/graph.js';
import type { Workspace } from '../../workspace/workspace.js';
import { isBlank } from './blank.js';

export interface Home {
  file: string;
  /** The same, as the user would type it. */
  path: string;
  /** The project whose usual plan it is. */
  project?: string;
  /** Lower for a plan that others may build on. */
  rank: number;
}

export interface Homes {
  /** Set where there is room for just one plan. */
  only?: Home;
  /** For the name that the planner gave. Undefined for a project that is unknown, or not wanted. */
  of(name: string | undefined): Home | undefined;
}

/** `named` is the `plan` option. Where the one place for a plan is taken, this refuses before anything is spent. */
export function homesIn(place: Location, named: string | undefined): Homes {
  const { home: workspace, graph = new Map<string, Project>() } = place;
  const { cwd } = place.workspace;
  const homeOf = (project: Project | undefined): Home => {
    const file = join(workspace, project?.root ?? '.', 'PRD.md');
    // A library has more dependents than any of its users, and new projects come first of all.
    const rank = project ? -dependentsOf(graph, [project.name]).length : -Infinity;
    return { file, path: relativePath(cwd, file), project: project?.name, rank };
  };

  const single = place.project !== undefined || graph.size === 0;
  const file = named === undefined ? undefined : namedFile(place.workspace, named);
  const only = file ? { file, path: relativePath(cwd, file), rank: 0 } : single ? homeOf(place.project) : undefined;
  if (only && isTaken(only.file)) {
    const finish = finishCommand(only.file, cwd);
    if (finish) throw new RalphError(`A closed plan is in the place of ${only.path}.`, `Archive it first: ${finish}`);
    throw new RalphError(
      `There is a plan already in the place of ${only.path}.`,
      'Add to it yourself, move it away, or name a new file with --plan.',
    );
  }
  return {
    only,
    of(name) {
      if (only) return only.project === undefined || name === undefined || name === only.project ? only : undefined;
      if (name === undefined || name === '.') {
        return homeOf(projectOf(graph, name ?? (relativePath(workspace, cwd) || '.')));
      }
      const project = graph.get(name) ?? [...graph.values()].find(({ root }) => root === name);
      return project && homeOf(project);
    },
  };
}

/** A PRD.md would also displace a prd.json in its folder. */
export function isTaken(file: string): boolean {
  const displaces = (): boolean => planHome(file.replaceAll('\\', '/')) !== undefined && !!findPlan(dirname(file));
  return unlessRefused(() => !isTemplate(file) && (existsSync(file) || displaces())) ?? true;
}

/** Writes over no file but a blank template: `file` itself where it may, or else PRD.draft.md, PRD.draft-2.md … */
export function writeNew(file: string, text: string, asDraft: boolean): string {
  mkdirSync(dirname(file), { recursive: true });
  if (!asDraft && isTemplate(file)) {
    replaceFile(file, text);
    return file;
  }
  for (let n = asDraft || isTaken(file) ? 1 : 0; ; n++) {
    const free = n === 0 ? file : file.replace(/\.md$/i, `.draft${n === 1 ? '' : `-${n}`}.md`);
    try {
      writeFileSync(free, text, { flag: 'wx' });
      return free;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
}

export function isTemplate(file: string): boolean {
  return statSync(file, { throwIfNoEntry: false })?.isFile() === true && isBlank(readText(file));
}

export function namedFile({ cwd, root }: Workspace, named: string): string {
  const file = resolve(cwd, named);
  if (/\.md$/i.test(file) && isInside(root, file)) return file;
  throw new UsageError(`A plan cannot be written to ${named}.`, `Give --plan a .md file within ${root}.`);
}
