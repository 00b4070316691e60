import { listSome, oneLine } from '../text/words.js';
import { rewritesIn } from '../trees/rewrites.js';
import { note } from '../work/iteration.js';
import { PASSED, type Gate } from './gate.js';

/** Enough for the coder's work, the tester's and a check's. A check that undoes a fixer's work must not go on for ever. */
const MOST_ROUNDS = 4;

/** Does by machine what would otherwise cost a refusal and an agent call. It refuses nothing. */
export const fixers: Gate = {
  name: 'fixers',
  async judge(iteration, { change, alteredBy, asked, byHand }) {
    const { session, job, lane } = iteration;
    const { fix, fixCmd: commands } = job.settings;
    const isFixed =
      alteredBy.at(-1) === 'fixers' || alteredBy.filter((gate) => gate === 'fixers').length >= MOST_ROUNDS;
    const hasAny = fix && (commands.length > 0 || lane.base.survey.graph !== undefined);
    if (!hasAny || change.files.length === 0 || isFixed || byHand) return PASSED;

    const { graph } = await lane.workingSurveyOf(change);
    const { result, tree: left } = await iteration.runs.once(['fixers', change.base, change.tree], () =>
      lane.rewriting(change.tree, (verifier) =>
        verifier.fix({ files: lane.localPaths(change.files), graph, commands }, session.signal),
      ),
    );
    for (const { name, output = '' } of result.failed) {
      // A note is committed, and output may hold a secret that Ralph does not know.
      note(iteration, `The fixer "${oneLine(name)}" failed.`);
      session.say('info', oneLine(output.slice(-300), 300));
    }
    const written = await rewritesIn(lane.copy, change.tree, left);
    if (written.length > 0 && !asked) session.say('info', `The fixers rewrote ${listSome(written.map(lane.local))}.`);
    return { refusals: [], left, added: written.length > 0 };
  },
};
