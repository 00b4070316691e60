import { join, posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { objectAt, type Json } from '../../../checks/manifest.js';
import { isLoop } from '../../../checks/nx/ralph.js';
import { pluginOptions } from '../../../checks/nx/workspace.js';
import type { Survey } from '../../../checks/verifier.js';
import { RalphError } from '../../../errors.js';
import { jsonc } from '../../../text/json.js';
import { listSome } from '../../../text/words.js';
import type { Facts, Finding, Rule } from '../rule.js';

const compares: Rule['compares'] = ({ files }) => files.filter(({ path }) => posix.basename(path) === 'nx.json');

/** This run has read its options already. The next would obey an agent that turned `verify` off or raised a limit. */
export const loopOptions: Rule = {
  name: 'loop-options',
  liftable: true,
  compares,
  judge(facts) {
    const changed = placesOf(facts).flatMap(({ place, before, after }) =>
      Object.keys(before ? { ...before, ...after } : {})
        // A project that moves takes its plan along.
        .filter((key) => (key !== 'plan' || place === 'nx.json') && !isDeepStrictEqual(before?.[key], after[key]))
        .map((key) => `${key} (${place})`),
    );
    const message = `The change alters Ralph's own options: ${listSome(changed)}. They must stay as they are.`;
    return changed.length > 0 ? [refusal(message, facts)] : [];
  },
};

/** Unlike other options, these stay as they are even in a phase that may change its checks. */
export const sandboxOptions: Rule = {
  name: 'sandbox-options',
  compares,
  judge(facts) {
    // A new loop may have the policy of any other, as it does through the defaults for its target.
    const known = [{}, ...loopsIn(facts.before).values()];
    const places = placesOf(facts).flatMap(({ place, before, after }) =>
      (before ? [before] : known).some((each) => isDeepStrictEqual(policyOf(each), policyOf(after))) ? [] : place,
    );
    const message = `The change alters the sandbox's options in ${listSome(places)}. Only the user may do that.`;
    return places.length > 0 ? [refusal(message, facts)] : [];
  },
};

/** The options in nx.json and in each loop's target, where the change may have altered them. A new loop had none. */
function placesOf(facts: Facts): { place: string; before?: Json; after: Json }[] {
  const { root, workspace, files, before, after, textBefore, textAfter } = facts;
  const optionsIn = (text: string): Json => pluginOptions(join(root, workspace), objectAt(jsonc().parse(text)));
  const inNxJson = files
    .filter(({ path }) => path === posix.join(workspace, 'nx.json'))
    .map((file) => ({ place: 'nx.json', before: optionsIn(textBefore(file)), after: optionsIn(textAfter(file)) }));
  if (after instanceof RalphError || after === before) return inNxJson;
  const earlier = loopsIn(before);
  const loops = [...loopsIn(after)].map(([place, now]) => ({ place, before: earlier.get(place), after: now }));
  return [...inNxJson, ...loops];
}

function loopsIn({ graph }: Survey): Map<string, Json> {
  const loops = new Map<string, Json>();
  for (const { name, targets } of graph?.values() ?? [])
    for (const [key, target] of Object.entries(targets))
      if (isLoop(key, target)) loops.set(`${name}:${key}`, target.options ?? {});
  return loops;
}

function policyOf(options: Json): Json {
  return Object.fromEntries(Object.entries(options).filter(([key]) => key.startsWith('sandbox')));
}

function refusal(message: string, { files }: Facts): Finding {
  return { message, files: files.flatMap(({ path }) => (/(^|\/)(nx|project|package)\.json$/.test(path) ? path : [])) };
}
