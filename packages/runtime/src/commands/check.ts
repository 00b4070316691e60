import { faultOf, RalphError } from '../errors.js';
import { isLiftable } from '../judge/guards/guard.js';
import { judge } from '../judge/judge.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import { readConfined, requestOf } from '../run/read.js';
import { treeFolderOf } from '../record/local/folders.js';
import { readStored } from '../record/stored.js';
import { paragraphs, refusalsText } from '../roles/prompts/sections.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { replaceFile } from '../text/files.js';
import { isRecord, parseJson } from '../text/json.js';
import { oneLine } from '../text/words.js';
import { openUncommitted } from '../trees/open.js';
import { recoverCheckout } from '../trees/recovery/checkout.js';
import { refusalsIn } from '../trees/verdict.js';
import { phaseAssignment, unlistedPhase } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import type { Job } from '../workspace/job.js';
import { MODES } from '../workspace/modes.js';
import { refuseWhileHeld } from '../record/local/lock.js';
import { readOwnWork, repositoryOf, type GuardRequest, type TreeJudgement } from './own-work.js';

/** What Claude Code and Codex both take from a stop hook. Without a `decision` the agent stops. */
interface HookAnswer {
  decision?: 'block';
  /** For the agent. */
  reason?: string;
  /** For the user. */
  systemMessage?: string;
}

/** The tree that was last judged, and how often the agent has been held in this turn. */
interface Holds {
  version: 1;
  tree: string;
  count: number;
}

const IF_MEANT = 'If the checks are meant to change, add --allow-check-changes.';
const MOST_HOLDS = 3;
const ADVICE =
  'Fix this before you stop. If it is not your doing, or the user asked for it, say so and change nothing.';

/** Puts a person's work before every gate that needs no agent. They run in a check tree, and write nothing here. */
export async function checkTree(request: GuardRequest = {}): Promise<TreeJudgement> {
  const workspace = repositoryOf(request);
  const notes: string[] = [];
  const onEvent: RunRequest['onEvent'] = (event) =>
    event.type === 'notice' && event.level === 'warn' && notes.push(event.message);
  const session = new Session({ ...request, onEvent });
  try {
    await recoverCheckout(session, workspace.cwd);
    const { change, constraints, judgement } = await readOwnWork(workspace, request);
    if (change.files.length === 0) return judgement;
    notes.unshift(...judgement.notes);
    const lane = await openUncommitted(
      session,
      { ...(await jobOf(session, request)), constraints },
      { base: change.base },
    );
    try {
      const assignment = phaseAssignment(lane, unlistedPhase('The branch'));
      const iteration = newIteration(lane, { ...assignment, allowedIn: 'branch' });
      const verdict = await judge(iteration, change, { claimed: true, asked: true, byHand: true });
      const found = session.redactor.data({ refusals: refusalsIn(verdict), proof: iteration.record.proof });
      if (found.refusals.some(({ rule }) => isLiftable(rule))) notes.push(IF_MEANT);
      return { ...judgement, ...found, notes };
    } finally {
      await lane.close();
    }
  } catch (error) {
    const stop = error instanceof RalphError ? undefined : session.stopFor(error);
    throw stop ? new RalphError(stop.message, stop.remedy ?? '') : error;
  } finally {
    session.end();
    await session.launcher.sandbox?.close();
  }
}

/** It has no plan, but it is checked as the phase of a plan is. */
async function jobOf(session: Session, { options = {}, ...request }: RunRequest): Promise<Job> {
  const { plan, constraints, ...given } = options;
  // The branch itself could set these in a file.
  const fixed: Options = {
    verify: true,
    autoCommit: false,
    allowFailingChecks: false,
    allowCheckChanges: given.allowCheckChanges ?? false,
  };
  const wanted = requestOf(session, { ...request, prompt: 'The branch', options: { ...given, ...fixed } });
  const job = await readConfined(session, { ...wanted, needsGraph: true });
  return { ...job, mode: MODES.plan, settings: resolveOptions(job.layers, 'plan').settings, roles: new Set(['coder']) };
}

/** Holds an agent that is about to stop on work which Ralph refuses. `input` is the hook's standard input. */
export async function answerStopHook(input: string, request: GuardRequest = {}): Promise<HookAnswer> {
  // A loop judges its own agents.
  if ((request.env ?? process.env).RALPH_ROLE) return {};
  try {
    const event = parseJson(input || '{}', "The hook's input");
    return await decide(isRecord(event) && event.stop_hook_active === true, request);
  } catch (error) {
    const fault = faultOf(error);
    return { systemMessage: `Ralph could not check the work. ${fault.message} ${fault.remedy}` };
  }
}

async function decide(wasHeld: boolean, request: GuardRequest): Promise<HookAnswer> {
  const workspace = repositoryOf(request);
  refuseWhileHeld(workspace);
  const path = treeFolderOf(workspace).holds;
  const last = readStored<Holds>(path);
  const { tree } = (await readOwnWork(workspace, request)).change;
  // An agent that has changed nothing is asking the user, or was only asked a question.
  if (last?.tree === tree) return wasHeld && last.count > 0 ? { systemMessage: 'Ralph still refuses the work.' } : {};

  const { refusals } = await checkTree(request);
  const count = refusals.length === 0 ? 0 : (wasHeld ? (last?.count ?? 0) : 0) + 1;
  replaceFile(path, JSON.stringify({ version: 1, tree, count } satisfies Holds));
  if (count === 0) return {};
  const why = oneLine(refusals.map(({ message }) => message).join(' '), 600);
  if (count > MOST_HOLDS) return { systemMessage: `Ralph still refuses the work: ${why}` };
  const reason = paragraphs('Ralph refuses the work in this tree.', refusalsText(refusals), ADVICE);
  return { decision: 'block', reason };
}
