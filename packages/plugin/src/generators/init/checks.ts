import { globAsync, readJson, type Tree } from '@nx/devkit';
import { chooseChecks, listSome, projectsMatching, USUAL_TARGETS } from 'nx-ralph/internal';
import { adoptInherited, pluginEntry, setInJson } from '../edit-json.js';
import type { Graph } from './project.js';

const CI_FILES = ['.github/**/*.{yml,yaml}', '.circleci/config.yml', '{.gitlab-ci,*-pipelines}.yml'];
const NX_CALL = /\bnx (?:run-many|affected)\b[^\n;&|]*/g;

/**
 * Finds the workspace's checks, and returns what to tell of them. Where they go beyond the usual targets, or its own
 * commands leave projects out, that is written among the plugin's options. What is there already stays.
 */
export async function settleChecks(tree: Tree, graph: Graph, packageName: string): Promise<string> {
  const { at, options } = pluginEntry(tree, packageName);
  const [named, excluded] = [options?.verifyTargets, options?.verifyExclude].map(namesIn);

  const calls = await callsIn(tree);
  const all = chooseChecks(tree.root, graph, { verifyTargets: named }).targets;
  const checking = calls.filter(({ targets }) => targets.some((target) => target !== 'build' && all.includes(target)));
  // A project is left out only if no such command checks it.
  const outside = checking.map(({ exclude }) => projectsMatching(graph, exclude));
  const isAlwaysOut = (pattern: string): boolean => {
    const names = projectsMatching(graph, [pattern]);
    return (
      names.length > 0 && names.length < graph.size && outside.every((out) => names.every((name) => out.includes(name)))
    );
  };
  const verifyExclude = excluded ?? [...new Set(checking.flatMap(({ exclude }) => exclude))].filter(isAlwaysOut);
  const choice = chooseChecks(tree.root, graph, { verifyTargets: named, verifyExclude });
  const isPresent = (target: string): boolean => [...choice.checked.values()].some(({ targets }) => target in targets);
  const verifyTargets = choice.targets.filter(isPresent);

  const added = {
    ...(!named && verifyTargets.some((target) => !USUAL_TARGETS.includes(target)) && { verifyTargets }),
    ...(!excluded && verifyExclude.length > 0 && { verifyExclude }),
  };
  if (Object.keys(added).length > 0) {
    adoptInherited(tree, 'plugins');
    if (!options) setInJson(tree, 'nx.json', ['plugins', at], { plugin: packageName });
    for (const [key, value] of Object.entries(added))
      setInJson(tree, 'nx.json', ['plugins', at, 'options', key], value);
  }

  const others = [...new Set(checking.flatMap(({ targets }) => targets))].filter(
    (target) => isPresent(target) && !verifyTargets.includes(target),
  );
  const lines = [
    `Checks: ${listSome(verifyTargets, 30) || 'none yet'}.`,
    verifyExclude.length > 0 && `Never checked: ${listSome(verifyExclude, 30)}.`,
    others.length > 0 && `Your scripts or CI also run ${listSome(others, 30)}, which Ralph does not.`,
    `To change that, set verifyTargets or verifyExclude on the plugin in nx.json.`,
  ];
  return lines.filter(Boolean).join('\n');
}

function namesIn(value: unknown): string[] | undefined {
  return value === undefined ? undefined : String(value).split(',').filter(Boolean);
}

/** Each `nx run-many` or `nx affected` in the workspace's scripts or its CI. */
async function callsIn(tree: Tree): Promise<{ targets: string[]; exclude: string[] }[]> {
  const scripts: object = tree.exists('package.json') ? (readJson(tree, 'package.json').scripts ?? {}) : {};
  const texts = [
    ...Object.values(scripts),
    ...(await globAsync(tree, CI_FILES)).map((file) => tree.read(file, 'utf-8')),
  ];
  return (texts.join('\n').match(NX_CALL) ?? []).map((line) => {
    const valuesOf = (flag: string): string[] =>
      [...line.matchAll(new RegExp(` (?:${flag})[= ](.+?)(?= -|$)`, 'g'))].flatMap(
        ([, list = '']) => list.match(/[^\s,'"]+/g) ?? [],
      );
    return { targets: valuesOf('-t|--targets?'), exclude: valuesOf('--exclude') };
  });
}
