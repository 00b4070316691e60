import { RalphError } from '../errors.js';
import { judge } from '../judge/judge.js';
import type { Change } from '../git/change.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import { readConfined, requestOf } from '../run/read.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { openUncommitted } from '../trees/open.js';
import { recoverCheckout } from '../trees/recovery/checkout.js';
import { refusalsIn } from '../trees/verdict.js';
import { phaseAssignment, unlistedPhase } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import type { Job } from '../workspace/job.js';
import { MODES } from '../workspace/modes.js';
import { readOwnWork, repositoryOf, type GuardRequest, type TreeJudgement } from './own-work.js';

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
    const found = await judgeByHand(session, { ...(await jobOf(session, request)), constraints }, change);
    return { ...judgement, ...found, notes: [...judgement.notes, ...notes] };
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
  const wanted = {
    ...requestOf(session, { ...request, prompt: 'The branch', options: { ...given, ...fixed } }),
    needsGraph: true,
  };
  const job = await readConfined(session, wanted);
  return { ...job, mode: MODES.plan, settings: resolveOptions(job.layers, 'plan').settings, roles: new Set(['coder']) };
}

async function judgeByHand(
  session: Session,
  job: Job,
  change: Change,
): Promise<Pick<TreeJudgement, 'refusals' | 'proof'>> {
  const lane = await openUncommitted(session, job, { base: change.base });
  try {
    const iteration = newIteration(lane, {
      ...phaseAssignment(lane, unlistedPhase('The branch')),
      allowedIn: 'branch',
    });
    const verdict = await judge(iteration, change, { claimed: true, asked: true, byHand: true });
    return session.redactor.data({ refusals: refusalsIn(verdict), proof: iteration.record.proof });
  } finally {
    await lane.close();
  }
}
