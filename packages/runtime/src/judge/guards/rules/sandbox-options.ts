import { posix } from 'node:path';
import { RalphError } from '../../../errors.js';
import { isRecord, jsonc } from '../../../text/json.js';
import { listSome } from '../../../text/words.js';
import { pluginsOf } from '../../../checks/nx/workspace.js';
import type { ProjectGraph } from '../../../checks/verifier.js';
import type { Facts, Rule } from '../rule.js';

const NONE = '[]';

/** Unlike other options, these stay as they are even in a phase that may change its checks. */
export const sandboxOptions: Rule = {
  name: 'sandbox-options',
  compares: ({ files }) => files.filter(({ path }) => posix.basename(path) === 'nx.json'),
  judge(facts) {
    const places = [...inNxJson(facts), ...inTargets(facts)];
    const message = `The change alters the sandbox's options in ${listSome(places)}. Only the user may do that.`;
    const files = facts.files.map(({ path }) => path).filter((path) => /(^|\/)(nx|project|package)\.json$/.test(path));
    return places.length > 0 ? [{ message, files }] : [];
  },
};

function inNxJson({ files, workspace, textBefore, textAfter }: Facts): string[] {
  const file = files.find(({ path }) => path === posix.join(workspace, 'nx.json'));
  const policyIn = (text: string): string => {
    const json: unknown = jsonc().parse(text);
    return policyOf(pluginsOf(isRecord(json) ? json : {}).find(({ name }) => /^(nx-)?ralph$/.test(name))?.options);
  };
  return file && policyIn(textBefore(file)) !== policyIn(textAfter(file)) ? ['nx.json'] : [];
}

function inTargets({ before, after }: Facts): string[] {
  if (after instanceof RalphError || after === before) return [];
  const earlier = policiesIn(before.graph);
  // A new loop may have the policy of any other, as it does through the defaults for its target.
  const known = new Set([NONE, ...earlier.values()]);
  return [...policiesIn(after.graph)].flatMap(([task, policy]) =>
    (earlier.has(task) ? earlier.get(task) === policy : known.has(policy)) ? [] : task,
  );
}

function policiesIn(graph: ProjectGraph | undefined): Map<string, string> {
  return new Map(
    [...(graph?.values() ?? [])].flatMap(({ name, targets }) =>
      Object.entries(targets)
        .filter(([, { executor }]) => executor?.endsWith(':loop'))
        .map(([target, { options }]) => [`${name}:${target}`, policyOf(options)] as const),
    ),
  );
}

function policyOf(options: object = {}): string {
  const entries = Object.entries(options).filter(([key]) => key.startsWith('sandbox'));
  return JSON.stringify(entries.sort(([a], [b]) => a.localeCompare(b)));
}
