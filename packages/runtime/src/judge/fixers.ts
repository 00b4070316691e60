import { listSome, oneLine } from '../text/words.js';
import { takeRewrites } from '../trees/rewrites.js';
import { collectChange, note, type Iteration } from '../work/iteration.js';
import { PASSED, type Gate } from './gate.js';

/** Enough for the coder's work, the tester's and a moved base. A check that undoes a fixer's work must not go on for ever. */
const MOST_ROUNDS = 4;

/** The trees that the fixers have left in each iteration. */
const fixedIn = new WeakMap<Iteration, string[]>();

/** Does by machine what would otherwise cost a refusal and an agent call. It refuses nothing. */
export const fixers: Gate = {
  name: 'fixers',
  async judge(iteration, { change }) {
    const { session, job, lane } = iteration;
    const { fix, fixCmd: commands } = job.settings;
    const fixed = fixedIn.get(iteration) ?? [];
    const hasAny = fix && (commands.length > 0 || lane.base.survey.graph !== undefined);
    if (!hasAny || change.files.length === 0 || fixed.includes(change.tree) || fixed.length >= MOST_ROUNDS)
      return PASSED;

    const { graph } = await lane.workingSurveyOf(change);
    const { result, tree: left } = await lane.rewriting(change.tree, (verifier) =>
      verifier.fix({ files: lane.localPaths(change.files), graph, commands }, session.signal),
    );
    for (const { name, output = '' } of result.failed) {
      // A note is committed, and output may hold a secret that Ralph does not know.
      note(iteration, `The fixer "${oneLine(name)}" failed.`);
      session.say('info', oneLine(output.slice(-300), 300));
    }
    const written = await takeRewrites(lane.copy, change.tree, left);
    const { tree } = written.length > 0 ? await collectChange(iteration) : change;
    fixedIn.set(iteration, [...fixed, tree]);
    if (tree !== change.tree) session.say('info', `The fixers rewrote ${listSome(written.map(lane.local))}.`);
    return { refusals: [], added: tree !== change.tree };
  },
};
