import { posix } from 'node:path';
import picomatch from 'picomatch';
import { stateFilesOf } from '../../record/names.js';
import { groupBy } from '../../text/group.js';
import { isRecord } from '../../text/json.js';
import { listOf, objectAt, type Json } from '../manifest.js';
import type { Choice } from '../verifier.js';
import { chooseChecks } from './choice.js';
import { dependentsOf, projectOf, targetsOf, type Project, type ProjectGraph } from './graph.js';
import { readNxJson } from './workspace.js';

/** Cached verify tasks that run again whenever Ralph writes, although no source has changed. */
export interface HashLeak {
  tasks: string[];
  /** Those of Ralph's files that the tasks' hashes take in, from the workspace root. */
  files: string[];
  fix: string;
}

/** A file pattern. An exclusion acts only within its own list: the task's, or the named input `through` which it reads another project. */
type Pattern = { text: string; through?: string };

/** What Nx hashes for a target that declares no inputs. Its own project's `default` plays no part. */
const IMPLICIT_INPUTS = ['{projectRoot}/**/*', '^default'];

/**
 * Finds the verify tasks whose hashes depend on these plans or on the files beside them, grouped by their fix.
 * Plans are given from the workspace root. It starts no process.
 */
export function findHashLeaks(
  root: string,
  graph: ProjectGraph,
  { plans, choice = chooseChecks(root, graph) }: { plans: readonly string[]; choice?: Choice },
): HashLeak[] {
  const shared = { default: ['{projectRoot}/**/*'], ...objectAt(readNxJson(root), 'namedInputs') };
  const { targets, checked } = choice;
  const leaks = new Map<string, HashLeak>();

  for (const plan of plans) {
    const { folder, iterations, ...state } = stateFilesOf(plan);
    const written = [plan, ...Object.values(state), `${folder}/context/snapshot.md`];
    const owner = projectOf(graph, plan);
    const users = new Set(owner ? dependentsOf(graph, [owner.name]) : []);

    /** The patterns of a task's input that apply to the workspace, or to the project that holds the plan. */
    const patternsOf = (input: unknown, project: Project): Pattern[] => {
      const word = wordOf(input).replace(/^\^/, '');
      const { dependencies, projects } = objectAt(input);
      if (word === wordOf(input) && !dependencies && !projects) {
        const texts = expand(word, { ...shared, ...project.namedInputs });
        return texts.flatMap((text) =>
          project.name === owner?.name || text.includes('{workspaceRoot}') ? { text } : [],
        );
      }
      const reached = owner && (projects ? [projects].flat().includes(owner.name) : users.has(project.name));
      const through = word.includes('{') ? '^' : word;
      return reached ? expand(word, { ...shared, ...owner.namedInputs }).map((text) => ({ text, through })) : [];
    };
    for (const project of checked.values()) {
      for (const name of targetsOf(project, targets)) {
        const { cache, inputs = IMPLICIT_INPUTS } = project.targets[name] ?? {};
        const patterns = cache === true ? listOf(inputs).flatMap((input) => patternsOf(input, project)) : [];
        for (const { files, fix } of leaksThrough(patterns, written, owner)) {
          const leak = leaks.get(fix) ?? { tasks: [], files, fix };
          leaks.set(fix, { ...leak, tasks: [...new Set([...leak.tasks, `${project.name}:${name}`])] });
        }
      }
    }
  }
  return [...leaks.values()];
}

function wordOf(input: unknown): string {
  return String(isRecord(input) ? (input.input ?? input.fileset ?? '') : input);
}

function expand(word: string, namedInputs: Json): string[] {
  if (/^!?\{/.test(word)) return [word];
  const { [word]: definition, ...others } = namedInputs;
  return listOf(definition).flatMap((input) => expand(wordOf(input), others));
}

function leaksThrough(patterns: Pattern[], written: string[], owner?: Project): Omit<HashLeak, 'tasks'>[] {
  const bases = { '{projectRoot}': owner?.root ?? '.', '{workspaceRoot}': '.' };
  return [...groupBy(patterns, ({ through }) => through)].flatMap(([through, list]) =>
    Object.entries(bases).flatMap(([token, base]) => {
      const globs = (start: string): string[] =>
        list.flatMap(({ text }) => (text.startsWith(start) ? posix.join(base, text.slice(start.length)) : []));
      const matches = picomatch(globs(token), { dot: true, ignore: globs(`!${token}`) });
      const files = written.filter((file) => matches(file)).map((file) => file.replace(/(\.ralph)\/.*/, '$1/**/*'));
      if (files.length === 0) return [];

      const sign = through === '^' ? '^!' : '!';
      const exclusions = files.map((file) => `"${sign}${token}/${posix.relative(base, file)}"`).join(', ');
      const where = through && through !== '^' ? `the named input "${through}"` : 'their "inputs"';
      const implicit = through ? '' : ` A target with no "inputs" has ${JSON.stringify(IMPLICIT_INPUTS)}.`;
      return { files, fix: `Add ${exclusions} to ${where}.${token === '{projectRoot}' ? implicit : ''}` };
    }),
  );
}
