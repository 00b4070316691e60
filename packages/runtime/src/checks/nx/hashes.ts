import { posix } from 'node:path';
import picomatch from 'picomatch';
import { stateFilesOf } from '../../record/names.js';
import { isRecord } from '../../text/json.js';
import { dependentsOf, projectOf } from './graph.js';
import { listOf, objectAt, type Json } from '../manifest.js';
import { readNxJson } from './workspace.js';
import { chooseChecks } from './choice.js';
import { targetsOf } from './targets.js';
import type { Choice, Project, ProjectGraph } from '../verifier.js';

/** Cached verify tasks that run again whenever Ralph writes, although no source has changed. */
export interface HashLeak {
  tasks: string[];
  /** Those of Ralph's files that the tasks' hashes take in, from the workspace root. */
  files: string[];
  fix: string;
}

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

    for (const project of checked.values()) {
      for (const name of targetsOf(project, targets)) {
        const { cache, inputs } = project.targets[name] ?? {};
        if (cache !== true) continue;
        const reach = { owner, shared, isUser: users.has(project.name) };
        const patterns = patternsOf(inputs === undefined ? IMPLICIT_INPUTS : listOf(inputs), project, reach);
        for (const { files, fix } of leaksThrough(patterns, written, owner)) {
          const leak = leaks.get(fix) ?? { tasks: [], files, fix };
          leaks.set(fix, { ...leak, tasks: [...new Set([...leak.tasks, `${project.name}:${name}`])] });
        }
      }
    }
  }
  return [...leaks.values()];
}

/** A file pattern, and the list of inputs that it belongs to. An exclusion acts only within its own list. */
interface Pattern {
  text: string;
  /** The named input through which another project reads the plan's project. */
  through?: string;
}

interface Reach {
  /** The project that holds the plan. */
  owner?: Project;
  /** The named inputs of nx.json. */
  shared: Json;
  /** Whether the task's project depends on the owner. */
  isUser: boolean;
}

/** The patterns of a task's inputs that apply to the workspace, or to the project that holds the plan. */
function patternsOf(inputs: readonly unknown[], project: Project, { owner, shared, isUser }: Reach): Pattern[] {
  return inputs.flatMap((input): Pattern[] => {
    const spelled = wordOf(input);
    const word = spelled.replace(/^\^/, '');
    const { dependencies, projects } = objectAt(input);
    if (word === spelled && !dependencies && !projects) {
      return expand(word, { ...shared, ...project.namedInputs })
        .filter((text) => project.name === owner?.name || text.includes('{workspaceRoot}'))
        .map((text) => ({ text }));
    }
    const reached = owner && (projects ? [projects].flat().includes(owner.name) : isUser);
    const through = word.includes('{') ? '^' : word;
    return reached ? expand(word, { ...shared, ...owner.namedInputs }).map((text) => ({ text, through })) : [];
  });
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
  return [...new Set(patterns.map(({ through }) => through))].flatMap((through) =>
    Object.entries(bases).flatMap(([token, base]) => {
      const globs = (sign: string): string[] =>
        patterns
          .filter((each) => each.through === through && each.text.startsWith(sign + token))
          .map(({ text }) => posix.join(base, text.slice(sign.length + token.length)));
      const matches = picomatch(globs(''), { dot: true, ignore: globs('!') });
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
