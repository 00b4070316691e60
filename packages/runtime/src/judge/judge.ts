import type { Change } from '../git/change.js';
import { gapsOf } from '../proof.js';
import { bullets, paragraphs, refusalsText } from '../roles/prompts/sections.js';
import { count, listSome } from '../text/words.js';
import { rewritesIn, takeRewrites } from '../trees/rewrites.js';
import { refusalsIn, type Evidence, type Verdict } from '../trees/verdict.js';
import { collectChange, note, Runs, type Iteration } from '../work/iteration.js';
import { leftoversOf } from '../work/leftovers.js';
import type { Finding, Gate, Submission, Terms } from './gate.js';
import { GATES } from './gates.js';

/** One pass over the gates, each of which adds its evidence. */
type Round = Submission & { evidence: Evidence[]; mayReadAhead: boolean };

/** What a gate has written in the check tree. */
interface Rewrite {
  gate: string;
  files: string[];
  left: string;
  added?: boolean;
}

/** Puts a change before the gates. Where one of them rewrites it, the new tree starts again at the first. */
export async function judge(iteration: Iteration, given: Change, terms: Terms): Promise<Verdict> {
  const gates = GATES.filter((gate) => (gate.judgesCommits || !terms.committed) && !(gate.needsAgent && terms.asked));
  const names = gates.map(({ name }) => name);
  const rewriters = new Set<string>();
  const alteredBy: string[] = [];

  for (let change = given; ;) {
    const mayReadAhead = iteration.job.reviewsInParallel && rewriters.size === 0;
    const evidence: Evidence[] = [];
    const rewrite = await askInTurn(iteration, gates, { ...terms, change, evidence, alteredBy, mayReadAhead });
    if (!rewrite) return { change, gates: names, evidence };

    const { gate, files, left, added } = rewrite;
    alteredBy.push(gate);
    change = await (terms.asked ? iteration.lane.copy.overlaid(change, left, files) : collectChange(iteration));
    if (added) {
      rewriters.clear();
      continue;
    }
    if (refusalsIn({ evidence }).length > 0) return { change, gates: names, evidence };
    const message = `The ${gate} rewrite ${listSome(files)} every time they run. Have git ignore what they generate.`;
    const unsettled = { gate, tree: change.tree, refusals: [{ rule: gate, message, files }] };
    if (rewriters.has(gate)) return { change, gates: names, evidence: [unsettled] };
    rewriters.add(gate);
    note(iteration, `The ${gate} rewrote ${listSome(files)}, so the change is judged again.`);
  }
}

async function askInTurn(iteration: Iteration, gates: Gate[], round: Round): Promise<Rewrite | undefined> {
  const { mayReadAhead, ...submission } = round;
  const { tree } = round.change;
  let rewrite: Rewrite | undefined;

  for (const [at, gate] of gates.entries()) {
    const isRefused = refusalsIn(submission).length > 0;
    if (rewrite && !isRefused) break;
    if (isRefused && !gate.isFree?.(iteration, submission)) continue;
    const readers = mayReadAhead && gate.allowsReaders ? gates.slice(at + 1) : [];
    const { left = tree, added, ...found } = await askBeside(readers, gate, iteration, submission);
    round.evidence.push({ gate: gate.name, tree, ...found });
    if (found.undecided) return undefined;
    const { asked, byHand } = submission;
    const files = byHand ? [] : await (asked ? rewritesIn : takeRewrites)(iteration.lane.copy, tree, left);
    if (added || files.length > 0) rewrite = { gate: gate.name, files, left, added };
    if (added) break;
  }
  return rewrite;
}

/** Asks a gate, while those of the `readers` that can do so read ahead. Its refusal cancels them. */
async function askBeside(readers: Gate[], gate: Gate, iteration: Iteration, submission: Submission): Promise<Finding> {
  const pointless = new AbortController();
  const onRefusal = (): void => pointless.abort();
  const judging = gate.judge(iteration, { ...submission, onRefusal });
  const readings = readers.flatMap((reader) => reader.readAhead?.(iteration, submission, pointless.signal) ?? []);
  if (readings.length === 0) return judging;
  void judging.then(({ refusals }) => refusals.length > 0 && onRefusal(), onRefusal);
  await Promise.allSettled([judging, ...readings]);
  note(iteration, await iteration.lane.copy.undoWrites(submission.change.tree, 'the reviewer'));
  await collectChange(iteration);
  const [finding] = await Promise.all([judging, ...readings]);
  return finding;
}

/** What a claim on the tree as it is would hear. The agent is still at work, so nothing is written there or recorded. */
export async function answerCheck(iteration: Iteration): Promise<{ passed: boolean; text: string }> {
  const { session, lane, assignment } = iteration;
  const { copy } = lane;
  const stop = await iteration.dependents;
  if (stop) return { passed: false, text: `The run will stop after this call. ${stop.message}` };
  const record = { ...iteration.record, checks: [], checksMs: 0, notes: [], generated: undefined };
  const look: Iteration = { ...iteration, record, testing: { ...iteration.testing }, runs: new Runs(iteration.runs) };

  const whole = await copy.change();
  const leftovers = copy.repo ? Object.values(await leftoversOf(copy.repo, whole, assignment)).flat() : [];
  const verdict = await judge(look, await copy.overlaid(whole, whole.base, leftovers), { claimed: true, asked: true });
  iteration.record.checksMs += record.checksMs;

  const refusals = refusalsIn(verdict);
  const passed = refusals.length === 0;
  const gaps = record.proof ? bullets(gapsOf(record.proof)) : '';
  const advice = gaps && `These gaps in the tests do not block the work, but close those that matter:\n${gaps}`;
  const figures = `Passed: ${count(verdict.change.files.length, 'changed file')}, ${count(record.checks.length, 'check')}.`;
  const text = passed
    ? paragraphs(advice, figures)
    : paragraphs('Ralph would refuse this work.', refusalsText(refusals));
  return { passed, text: session.redactor.text(text) };
}
