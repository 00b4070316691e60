import type { CheckResult, Stop } from '../events.js';
import type { Change } from '../git/change.js';
import { isFinished } from '../plan/order.js';
import type { Phase } from '../plan/plan.js';
import { architectPrompt } from '../roles/prompts/architect.js';
import { deslopPrompt } from '../roles/prompts/deslop.js';
import { architectTier } from '../roles/tiers.js';
import { writeFeedback } from '../state/local/feedback.js';
import { digest } from '../state/local/folders.js';
import { CLOSING_KEY } from '../state/progress.js';
import { dependentsOf, projectOf } from '../verify/nx/graph.js';
import { accept } from './accept.js';
import { briefingOf, FINDINGS_KEY, findingsOf } from './briefing.js';
import { note } from './call.js';
import { workspacePaths } from './checks.js';
import type { Lane, Loop } from './context.js';
import { callConfined, objectionsOf } from './crew.js';
import { diffOf, planChange } from './diffs.js';
import { judge } from './judge.js';
import { beforeIteration, reasonToGiveUp, workOn } from './phase.js';
import { recorded, refOf, summaryOf, type Ending } from './record.js';
import { pausePlan } from './stop.js';
import { callLimit } from './stop-rules.js';
import { keepHead, keepOwnFiles } from './take.js';
import { verifyFinally } from './whole.js';

const MOST_REJECTIONS = 3;
/** Additions to the plan stand and outdate an approval, so a role that always makes one would be called for ever. */
const MOST_PASSES = 3;

/**
 * What follows the last phase: the final verification, the architect, deslop and the closing commit.
 * Each step is chosen from the stored state, so a resumed run neither skips nor repeats one.
 * Returns undefined where the plan has gained an open phase meanwhile, or the branch a commit that fails.
 */
export async function closePlan(loop: Loop, lane: Lane): Promise<Stop | undefined> {
  const { site } = lane;
  let verified: { base?: string; checks: CheckResult[] } | undefined;
  const passes = { architect: 0, deslop: 0 };
  let repairs = 0;

  while (isFinished(site.store.state.plan)) {
    const { approval, rejections } = site.store.state.progress;
    const mustAnswer = loop.roles.has('architect') && rejections?.unanswered;
    if (!mustAnswer && (!verified || verified.base !== site.checkout?.base)) {
      const { checks, refusals } = await verifyFinally(loop, lane);
      verified = refusals.length === 0 ? { base: site.checkout?.base, checks } : undefined;
      if (!verified) {
        writeFeedback(loop.folder, CLOSING_KEY, loop.redactor.data(refusals));
        site.record({ kind: 'reopen', refusal: loop.redactor.text(refusals.map(({ message }) => message).join(' ')) });
      }
    }

    if (mustAnswer || !verified) {
      const repair = closingPhase('Repair the plan', REPAIR);
      // A repair that is accepted and yet doesn't help must not be asked for without end.
      const reason = repairs++ > 0 && reasonToGiveUp(loop, lane, repair);
      if (reason) return pausePlan(loop, lane, reason);
      const ending = await workOn(loop, lane, repair);
      if (ending.end === 'stopped') return ending.stop;
      if (ending.end === 'given up') return pausePlan(loop, lane, ending.reason);
      verified = undefined;
      continue;
    }

    // The user may have added a phase while the checks ran, and a check may have written to Ralph's files.
    await keepHead(site);
    for (const message of await keepOwnFiles(site)) loop.emit({ type: 'notice', level: 'warn', message });
    if (!isFinished(site.store.state.plan)) break;

    const needsReaders = loop.roles.has('architect') || loop.roles.has('deslop');
    const change = needsReaders ? await planChange(lane, await site.work()) : undefined;
    const current = change && approval?.content === contentOf(lane, change) ? approval : undefined;
    const step = change && nextStep(loop, change, current);
    if (!change || !step) return close(loop, lane, verified.checks);
    if (passes[step] >= MOST_PASSES) {
      return pausePlan(
        loop,
        lane,
        `the final review: the plan or its work changed after each of ${MOST_PASSES} passes`,
      );
    }

    // Neither step counts against `maxIterations`, so that finishing on the last iteration is success.
    const stop = await beforeIteration(loop, lane, callLimit);
    if (stop) return stop;
    const { result } = await (step === 'architect'
      ? askArchitect(loop, lane, change, verified.checks)
      : deslop(loop, lane, change));
    loop.tally.errorsInARow = result === 'error' ? loop.tally.errorsInARow + 1 : 0;
    if (result !== 'error' && result !== 'refused') passes[step]++;
    const reason = result === 'refused' && reasonToPause(loop, lane);
    if (reason) return pausePlan(loop, lane, reason);
  }
  return undefined;
}

const REPAIR = 'Every phase is ticked, but the work as a whole was not accepted. Mend what is described below.';

function reasonToPause(loop: Loop, lane: Lane): string | undefined {
  const { count = 0 } = lane.site.store.state.progress.rejections ?? {};
  if (count >= MOST_REJECTIONS) return `the final review: the architect withheld its approval ${count} times`;
  return reasonToGiveUp(loop, lane, closingPhase('Final review'));
}

function nextStep(
  { roles }: Loop,
  change: Change,
  approval?: { tier: string; deslopped: boolean },
): 'architect' | 'deslop' | undefined {
  if (roles.has('architect') && (approval?.tier ?? UNREVIEWED) === UNREVIEWED) return 'architect';
  return roles.has('deslop') && !approval?.deslopped && change.files.some(({ after }) => after) ? 'deslop' : undefined;
}

/** The tier of an approval that no architect gave, which records only the deslop pass. */
const UNREVIEWED = 'none';

function askArchitect(loop: Loop, lane: Lane, change: Change, checks: CheckResult[]): Promise<Ending> {
  const { plan, progress } = lane.site.store.state;
  const paths = workspacePaths(lane, change.files);
  const { graph = new Map() } = lane.base.survey;
  const projects = paths.flatMap((path) => projectOf(graph, path)?.name ?? []);
  const tier = architectTier({
    paths,
    reach: dependentsOf(graph, projects).length,
    rejectedAt: progress.rejections?.tier,
  });

  return recorded({ loop, lane, phase: closingPhase('Final review'), tier }, async (it): Promise<Ending> => {
    it.record.checks = checks;
    const work = { plan, checks, diff: await diffOf(it, change), findings: findingsOf(it) };
    const answer = await callConfined(it, 'architect', architectPrompt(briefingOf(it), work), change);
    if (answer.result === 'error') return { result: 'error' };
    it.record.refusals = objectionsOf('architect', answer);
    writeFeedback(loop.folder, FINDINGS_KEY, loop.redactor.data(it.record.refusals));
    if (answer.result !== 'approved') return { result: 'refused' };
    return {
      result: 'approved',
      approval: { content: contentOf(lane, change, plan), tier: tier.tier, deslopped: false },
    };
  });
}

/** One pass over the files that the plan changed. Whatever goes wrong with it, the approved work stands. */
function deslop(loop: Loop, lane: Lane, change: Change): Promise<Ending> {
  const { site } = lane;
  const files = change.files.filter(({ after }) => after);
  const allowed = new Set(files.map(({ path }) => path));
  const content = contentOf(lane, change);
  const { approval } = site.store.state.progress;
  const passed = { content, tier: approval?.content === content ? approval.tier : UNREVIEWED, deslopped: true };
  const tier = { tier: 'standard', tierReason: 'the default' } as const;

  return recorded({ loop, lane, phase: closingPhase('Deslop'), tier }, async (it): Promise<Ending> => {
    // A pass that is cut short is not an attempt for a repair to pick up.
    site.journal.write({ phase: undefined });
    const work = { paths: workspacePaths(lane, files), diff: await diffOf(it, change) };
    const prompt = deslopPrompt(briefingOf(it), work);
    const { result, change: pass } = await callConfined(it, 'deslop', prompt, change, (path) => allowed.has(path));
    it.record.change = summaryOf(pass);

    if (result === 'replied' && pass.files.length === 0) return { result: 'unchanged', approval: passed };
    if (result === 'replied') {
      // Like a repair, it must pass all that the final verification runs.
      const standard = { claimed: true, reviewed: false, repair: true };
      const judgement = await judge(it, pass, standard);
      it.record.refusals = judgement.refusals;
      if (judgement.refusals.length === 0) {
        const cleaned = { ...passed, content: contentOf(lane, await planChange(lane, judgement.change)) };
        const ending = await accept(it, judgement, standard, { result: 'completed', approval: cleaned });
        if (ending.landed) return ending;
      }
    }
    const ref = await site.setAside('dropped deslop pass');
    lane.attempt = undefined;
    note(it, `Dropped the deslop pass; the approved work stands.${ref ? ` The pass is kept as ${ref}.` : ''}`);
    return { result: result === 'error' ? 'error' : 'dropped', approval: result === 'error' ? undefined : passed };
  });
}

async function close(loop: Loop, lane: Lane, checks: CheckResult[]): Promise<Stop | undefined> {
  const { site } = lane;
  const verified = checks.length > 0;
  const { plan, progress } = site.store.state;
  const closed = await lane.lander.landState(
    { kind: 'close', iteration: progress.iteration, what: 'closed the plan', phase: refOf(closingPhase(''), plan) },
    {
      entry: () => ({ kind: 'close', verified, at: new Date(loop.clock.now()).toISOString() }),
      stillHolds: async () => (await verifyFinally(loop, lane)).refusals.length === 0,
    },
  );
  if (!closed || !isFinished(site.store.state.plan)) return undefined;
  const what = loop.mode === 'plan' ? 'Every phase is done' : 'The agent says that the task is done';
  return {
    outcome: 'done',
    message: verified ? `${what}, and the checks pass.` : `${what}. It is unverified: no check ran.`,
  };
}

/** What an approval covers: the plan's words, and the content of the files that it changed. No rebase alters that. */
function contentOf({ site }: Lane, change: Change, { goal, phases, checklist } = site.store.state.plan): string {
  const words = phases.map(({ title, description, criteria }) => [title, description, criteria]);
  return digest(JSON.stringify([goal, words, checklist, change.files.map(({ path, after }) => [path, after])]));
}

function closingPhase(title: string, description = ''): Phase {
  const lists = { criteria: [], steps: [], verify: [], files: [], dependsOn: [] };
  const allow = { checkChanges: false, failingChecks: false };
  return {
    id: 'closing',
    key: CLOSING_KEY,
    position: 0,
    line: 0,
    title,
    description,
    done: false,
    optional: false,
    allow,
    ...lists,
  };
}
