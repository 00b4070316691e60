import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { formatFiles, getPackageManagerCommand, readJson, type Tree } from '@nx/devkit';
import type { JSONPath } from 'jsonc-parser';
import { findLeftovers, isBlank, packageNameIn, shellWord, stateFilesOf } from 'nx-ralph/internal';
import { generator } from '../define.js';
import { readInJson, removeInJson } from '../edit-json.js';
import { returnToFormatter } from '../init/formatter.js';
import { IMPLICIT_INPUTS, WHOLE_PROJECT } from '../init/hashes.js';
import { projectFilesOf, readProjects, type Project } from '../init/project.js';
import { NOT_RALPH } from '../../not-ralph.js';
import type { RemoveOptions } from './remove.generated.js';

const OWN_TARGETS = ['ralph', 'ralph-status', 'ralph-report'];

export default generator<RemoveOptions>(async (tree, options) => {
  const packageName = packageNameIn(tree.root);
  tearDown(tree, packageName, await readProjects());
  const deleted = tree.listChanges().flatMap(({ type, path }) => (type === 'DELETE' ? path : []));
  const leftovers = await findLeftovers(tree.root, deleted);
  if (!options.skipFormat) await formatFiles(tree);

  const next = `Nx no longer needs Ralph. Next, uninstall it:  ${getPackageManagerCommand().rm} ${shellWord(packageName)}`;
  const listed = leftovers.map(({ what, command }) => `  ${what}\n    ${command}`);
  if (listed.length === 0) return next;
  return [next, '', 'These are left. To delete one, run its command at the workspace root.', ...listed].join('\n');
});

/** Takes out of the configuration all that `init` put there, and all else that needs the package. */
export function tearDown(tree: Tree, packageName: string, projects: readonly Project[]): void {
  const files = [{ file: 'nx.json', prefix: [] }, ...projects.flatMap((project) => projectFilesOf(tree, project))];
  for (const { file, prefix } of files) {
    // From the end, so that no removal shifts another's place in a list.
    for (const path of ralphsParts(readInJson(tree, file, prefix), [], packageName).reverse())
      removeWithEmptyParents(tree, file, [...prefix, ...path]);
  }
  // Nx assumes this one, and `init` wrote it down only to add to it.
  if (isDeepStrictEqual(readJson(tree, 'nx.json').namedInputs, { default: [WHOLE_PROJECT] })) {
    removeInJson(tree, 'nx.json', ['namedInputs']);
  }
  returnToFormatter(tree);
  for (const project of projects) removeUnusedTemplate(tree, project);
}

function ralphsParts(value: unknown, path: JSONPath, packageName: string): JSONPath[] {
  if (isRalphs(value, path, packageName)) return [path];
  if (typeof value !== 'object' || value === null || path.at(-1) === 'options') return [];
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, each]) => ralphsParts(each, [...path, key], packageName));
}

function isRalphs(value: unknown, path: JSONPath, packageName: string): boolean {
  const [parent, key] = [path.at(-2), path.at(-1)];
  const fields = (value ?? {}) as Record<string, unknown>;
  const executor = `${packageName}:loop`;
  if (parent === 'plugins') return (fields.plugin ?? value) === packageName;
  if (parent === 'generators') return String(key).split(':')[0] === packageName;
  if (parent === 'targets' || parent === 'targetDefaults') {
    // With a command or an executor of its own, a target of that name is the user's.
    const addsToInferred = OWN_TARGETS.includes(String(key)) && !fields.executor && !fields.command;
    return key === executor || fields.executor === executor || addsToInferred;
  }
  if (parent === 'namedInputs') return key === NOT_RALPH;
  if (key === 'inputs') return isDeepStrictEqual(value, IMPLICIT_INPUTS);
  const isInput = parent === 'inputs' || path.at(-3) === 'namedInputs';
  return isInput && String(fields.input ?? value).replace(/^\^/, '') === NOT_RALPH;
}

function removeWithEmptyParents(tree: Tree, file: string, path: JSONPath): void {
  removeInJson(tree, file, path);
  const parent = path.slice(0, -1);
  const left = readInJson(tree, file, parent) as object;
  // An empty list of inputs, and `"nx": {}` in a package.json, each mean something.
  const isMeant = (Array.isArray(left) && parent.at(-1) !== 'plugins') || parent.join() === 'nx';
  if (parent.length > 0 && Object.keys(left).length === 0 && !isMeant) removeWithEmptyParents(tree, file, parent);
}

/** A plan that someone has written in is theirs, and stays. */
function removeUnusedTemplate(tree: Tree, { root }: Project): void {
  const plan = posix.join(root, 'PRD.md');
  if (!isBlank(tree.read(plan, 'utf-8') ?? '')) return;
  tree.delete(plan);
  const { progress } = stateFilesOf(plan);
  if (/"generator": "nx-ralph"[^]*"iteration": 0,/.test(tree.read(progress, 'utf-8') ?? '')) tree.delete(progress);
}
