import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RalphError } from '../../../errors.js';
import { isRecord, jsonc } from '../../../text/json.js';
import { listSome } from '../../../text/words.js';
import { pluginsOf } from '../../../checks/nx/workspace.js';
import type { Facts, Rule } from '../rule.js';

type Options = Record<string, unknown>;

/** This run has read its options already. The next would obey an agent that turned `verify` off or raised a limit. */
export const loopOptions: Rule = {
  name: 'loop-options',
  liftable: true,
  compares: ({ files }) => files.filter(({ path }) => posix.basename(path) === 'nx.json'),
  judge(facts) {
    const changed = [...inNxJson(facts), ...inTargets(facts)];
    const message = `The change alters Ralph's own options: ${listSome(changed)}. They must stay as they are.`;
    const files = facts.files.map(({ path }) => path).filter((path) => /(^|\/)(nx|project|package)\.json$/.test(path));
    return changed.length > 0 ? [{ message, files }] : [];
  },
};

function inNxJson({ files, workspace, textBefore, textAfter }: Facts): string[] {
  const file = files.find(({ path }) => path === posix.join(workspace, 'nx.json'));
  const optionsIn = (text: string): Options => {
    const json: unknown = jsonc().parse(text);
    return pluginsOf(isRecord(json) ? json : {}).find(({ name }) => /^(nx-)?ralph$/.test(name))?.options ?? {};
  };
  return file ? differences(optionsIn(textBefore(file)), optionsIn(textAfter(file)), 'nx.json') : [];
}

function inTargets({ before, after }: Facts): string[] {
  if (after instanceof RalphError || after === before) return [];
  return [...(before.graph?.values() ?? [])].flatMap(({ name, targets }) =>
    Object.entries(targets).flatMap(([target, { executor, options = {} }]) => {
      const now = executor?.endsWith(':loop') ? after.graph?.get(name)?.targets[target] : undefined;
      // A project that moves takes its plan along.
      return now ? differences(options, { ...now.options, plan: options.plan }, `${name}:${target}`) : [];
    }),
  );
}

function differences(before: Options, after: Options, place: string): string[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => !isDeepStrictEqual(before[key], after[key]))
    .map((key) => `${key} (${place})`);
}
