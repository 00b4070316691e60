/** Phases that a codemod may finish are checked together, and land as one commit. Alone, each would start Nx three times. */
import type { Refusal, Stop } from '../../events.js';
import { judge } from '../../judge/judge.js';
import { measureAll } from '../../judge/measure/measure.js';
import { canRunBeside, isOpen, type Phase } from '../../plan/plan.js';
import { Notes } from '../../record/local/inbox.js';
import { count, listSome } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { isAccepted, refusalsIn } from '../../trees/verdict.js';
import { phaseAssignment, type Assignment } from '../../work/assignment.js';
import { taskOf } from '../../work/campaign.js';
import { collectChange, DEFAULT_TIER } from '../../work/iteration.js';
import { asksMore, isFirstUse, runCodemods } from './generate.js';
import { beforeCall } from './phase.js';
import { land, recorded, summaryOf } from './record.js';
import { runLimit } from './stop-rules.js';

/** Lands what codemods can finish now, beside the phases that are `running`. `alone` gains the keys of those they cannot. */
export async function workTogether(lane: Lane, running: Phase[], alone: Set<string>): Promise<Stop | undefined> {
  const { session, job, copy } = lane;
  const { tally } = session;
  const { maxPhases, worktree } = job.settings;
  const begun = copy.store.state.progress.phases.filter(
    (each) => each.tries || each.attempt || each.refusal || each.progressed,
  );
  for (const { key } of begun) alone.add(key);
  let isFound = false;
  const dueAmong = (phases: readonly Phase[]): Phase[] =>
    readyAmong(lane, new Set(phases.flatMap(({ key }) => (alone.has(key) ? [] : key))), running);

  /** What is refused is tried again without the phases that are to blame or, where none is named, in halves. */
  async function settle(wanted: readonly Phase[]): Promise<Stop | undefined> {
    const phases = dueAmong(wanted);
    if (phases.length === 0 || isFound) return undefined;
    const stop = await beforeCall(lane, runLimit(tally, job.settings));
    const blamed = stop ? undefined : await attempt(lane, phases);
    if (!blamed) return stop;
    // The phase at fault goes first, since what is wrong may fail every other too.
    isFound = phases.length === 1;
    for (const { key } of isFound ? phases : blamed) alone.add(key);
    if (blamed.length > 0) return settle(phases);
    const half = Math.ceil(phases.length / 2);
    return (await settle(phases.slice(0, half))) ?? settle(phases.slice(half));
  }

  const plain = copy.store.state.plan.phases.filter(isPlain);
  const due = dueAmong(plain).slice(0, maxPhases > 0 ? maxPhases - tally.phasesFinished - running.length : Infinity);
  const [first, second] = due;
  if (!worktree || !first || !second || new Notes(job.folder).areWaiting()) return undefined;
  const tried = (await isFirstUse(lane, first)) ? [] : due.filter((phase) => taskOf(phase) === taskOf(first));
  return settle(tried);
}

/** It asks for nothing that its measure and the checks would not show, and allows nothing that another might not. */
function isPlain(phase: Phase): boolean {
  const { codemod, measure, migration, verify, files, allow } = phase;
  const isSpecial = asksMore(phase) || verify.length + files.length > 0 || Object.values(allow).includes(true);
  return codemod !== undefined && measure !== undefined && migration === undefined && !isSpecial;
}

/** Those of the open phases that need only each other, and that may overtake the ones that are left out. */
function readyAmong({ copy }: Lane, wanted: ReadonlySet<string>, running: readonly Phase[]): Phase[] {
  const { plan } = copy.store.state;
  const open = plan.phases.filter(isOpen);
  const unmet = new Set(open.map(({ key }) => key));
  const others = [...running];
  return open.filter((phase) => {
    const isFree = wanted.has(phase.key) && !phase.dependsOn.some((key) => unmet.has(key));
    if (isFree && canRunBeside(plan, phase, others)) return unmet.delete(phase.key);
    others.push(phase);
    return false;
  });
}

/** Undefined where the phases have landed. Otherwise nothing of the attempt stays, and it returns those to blame. */
async function attempt(lane: Lane, phases: readonly Phase[]): Promise<Phase[] | undefined> {
  const { session, copy } = lane;
  session.say('info', `Running the codemod for ${count(phases.length, 'phase')}, to check them together.`);
  const before = await measureAll(lane, copy.base, phases);
  const unmeasured = phases.filter((_, at) => !before[at]);
  if (unmeasured.length > 0) return unmeasured;
  const all = phases.map((phase) => phaseAssignment(lane, phase));
  const [lead, ...rest] = all;
  if (!lead) return [];

  const projects = all.flatMap(({ project }) => project ?? []);
  lane.turnTo(projects.length === all.length ? projects : undefined);
  const name = rest.length > 0 ? `${lead.name}, and ${rest.length} more` : lead.name;
  const subjects = { ...lead.subjects, completed: `completed ${name}` };
  const assignment: Assignment = { ...lead, name, subjects, together: phases.slice(1) };
  const { result, refusals } = await recorded(lane, assignment, DEFAULT_TIER, async (iteration) => {
    const { record } = iteration;
    // Work that is cut short is no attempt for its first phase to pick up.
    await copy.begin(record.iteration, undefined);
    const failed = await runCodemods(lane, phases);
    record.generated = true;
    record.summary = `The codemod ran for ${listSome(all.map(({ project, ref }) => project ?? ref.title))}.`;
    const verdict = failed.length === 0 && (await judge(iteration, await collectChange(iteration), { claimed: true }));
    record.refusals = verdict ? refusalsIn(verdict) : failed.map(failureOf);
    if (verdict) record.change = await summaryOf(iteration, verdict.change);
    const together = rest.map(({ ref }, at) => ({ phase: ref, measure: { before: before[at + 1] ?? 0, after: 0 } }));
    const ending =
      verdict && isAccepted(verdict) && (await land(iteration, verdict, { result: 'completed', together }));
    if (ending && ending.landed) return ending;
    await copy.switchTo({ base: copy.base, tree: copy.base }, await copy.change());
    return { result: 'dropped' };
  });
  if (result !== 'completed')
    return phases.filter(({ measure }) => refusals.some(({ command }) => command === measure));
  session.tally.iterations++;
  session.tally.phasesFinished += phases.length;
  return undefined;
}

function failureOf({ title, measure }: Phase): Refusal {
  return { rule: 'measure', message: `The codemod of "${title}" failed.`, command: measure };
}
