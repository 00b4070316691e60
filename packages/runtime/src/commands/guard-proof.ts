import { RalphError } from '../errors.js';
import type { Refusal } from '../events.js';
import { checks } from '../judge/checks.js';
import { proof } from '../judge/proof/gate.js';
import type { Change } from '../git/change.js';
import type { Options } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import type { Proof } from '../proof.js';
import { readConfined } from '../run/confine.js';
import { requestOf } from '../run/read.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import { openUncommitted } from '../trees/open.js';
import { recoverCheckout } from '../trees/recovery/checkout.js';
import { readGraph } from '../checks/nx/workspace.js';
import { phaseAssignment } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import { readJob, type Job } from '../workspace/job.js';
import { MODES } from '../workspace/modes.js';

export interface BranchProof {
  refusals: Refusal[];
  notes: string[];
  proof?: Proof;
}

/** `judge` may put one change before the checks and the proof gate. They run in a check tree, and write nothing here. */
export async function withProver<T>(
  request: Pick<RunRequest, 'cwd' | 'env' | 'options' | 'signal'>,
  cwd: string,
  judge: (prove: (change: Change) => Promise<BranchProof>) => Promise<T>,
): Promise<T> {
  const notes: string[] = [];
  const onEvent: RunRequest['onEvent'] = (event) =>
    event.type === 'notice' && event.level === 'warn' && notes.push(event.message);
  const session = new Session({ ...request, onEvent });
  try {
    await recoverCheckout(session, cwd);
    return await judge(async (change) => ({ ...(await prove(session, await jobOf(session, request), change)), notes }));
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
    allowFailingChecks: false,
    allowCheckChanges: given.allowCheckChanges ?? false,
  };
  const wanted = {
    ...requestOf(session, { ...request, prompt: 'The branch', options: { ...given, ...fixed } }),
    needsGraph: true,
  };
  const { env, signal } = session;
  const job = await readConfined(session, wanted, (known) =>
    readJob(wanted, async (nxRoot) => known ?? readGraph(nxRoot, { env, launcher: session.launcher, signal })),
  );
  return { ...job, mode: MODES.plan, settings: resolveOptions(job.layers, 'plan').settings, roles: new Set(['coder']) };
}

async function prove(session: Session, job: Job, change: Change): Promise<Omit<BranchProof, 'notes'>> {
  const lane = await openUncommitted(session, job, { base: change.base });
  try {
    const { plan } = lane.copy.store.state;
    const [phase] = plan.phases;
    if (!phase) throw new Error('A prompt is a plan of one phase');
    const iteration = newIteration(lane, phaseAssignment(phase, plan, job.mode));
    const submission = { change, claimed: true, byHand: true, evidence: [] };
    const checked = await checks.judge(iteration, submission);
    const { refusals } = checked.refusals.length > 0 ? checked : await proof.judge(iteration, submission);
    return session.redactor.data({ refusals, proof: iteration.record.proof });
  } finally {
    await lane.close();
  }
}
