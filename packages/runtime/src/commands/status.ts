import { join } from 'node:path';
import { faultOf, RalphError } from '../errors.js';
import type { RalphEvent, Usage } from '../events.js';
import { Activity } from '../output/activity.js';
import type { Phase } from '../plan/plan.js';
import type { Grade } from '../proof.js';
import { pauseOf } from '../record/contracts.js';
import type { State } from '../record/entries.js';
import { eventReader } from '../record/local/event-log.js';
import { treeFolderOf, type PlanFolder } from '../record/local/folders.js';
import { readJournal, type JournalData } from '../record/local/journal.js';
import { holderOf, type Holder } from '../record/local/lock.js';
import { PlanStore } from '../record/store.js';
import { readIterations } from '../record/iterations.js';
import { isRequested } from '../record/local/inbox.js';
import { lastStopOf, readLastRun, type LastStop } from '../record/stop.js';
import { historyOf, isClosed } from '../record/progress.js';
import { entriesOf, relativePath } from '../text/files.js';
import { layoutOf } from '../workspace/own-files.js';
import { findLoops, findWorkspace, promptFolder } from '../workspace/workspace.js';
import type { KnownLoop, Selection, Workspace } from '../workspace/workspace.js';
import type { CampaignStatus, WholeCampaign } from './campaign/standing.js';
import { campaignStatusOf, wholeCampaigns } from './campaign/status.js';
import type { Running } from '../record/model.js';

/** What `ralph status --json` prints. Keys are only ever added. */
export interface Status {
  version: 1;
  loops: LoopStatus[];
  /** A loop in prompt mode has no plan, and shows only while it runs. */
  prompt: { pid: number; since: string } | null;
  /** Those that are split into several plans. Absent where there is none. */
  campaigns?: WholeCampaign[];
}

export interface LoopStatus {
  project: string | null;
  /** Like `plan`, from the repository's root. */
  projectRoot: string | null;
  plan: string;
  /** The first of these that holds. `closed`: every required phase is done, and nothing is left to review. */
  state: 'running' | 'unreadable' | 'closed' | 'paused' | 'open';
  iteration: number;
  phases: PhaseStatus[];
  phasesDone: number;
  /** The plan was closed with its checks passing, but for `knownFailures`. */
  verified: boolean;
  /** The checks that failed, and were allowed to, when it was closed. */
  knownFailures: string[];
  consecutiveFailures: number;
  /** Also set for a running loop that is about to pause. */
  pauseReason: string | null;
  /** Null once work on that phase has been accepted. */
  lastFailure: { summary: string; at: string | null; runUrl: string | null } | null;
  /** Null while a run is going on, and where none has ended or its end no longer holds. */
  stop: LastStop | null;
  /** Starts the last run on this machine again, with its options, from the repository's root. */
  lastCommand: string | null;
  /** The checks that have failed, and then passed on the same tree. */
  flaky: string[];
  usage: Usage | null;
  running: Running | null;
  /** A run was killed, and the next one will recover its work. */
  interrupted: boolean;
  /** What looks like work in the plan, and was not read as such. */
  warnings: string[];
  /** Null unless a phase names a project or a measure. */
  campaign: CampaignStatus | null;
  /** Why the plan or a file beside it cannot be read. */
  error: { message: string; remedy: string } | null;
}

export interface PhaseStatus extends Pick<Phase, 'id' | 'title' | 'done' | 'optional'> {
  iterations: number;
  /** Null while it is open, and where it was finished by hand or with `proof: 'off'`. */
  proof: Grade | null;
}

type Call = Extract<RalphEvent, { type: 'role_start' }>;
/** A prompt has no journal, and its one lane is at the latest iteration. */
type Lane = Pick<JournalData, 'root'> & Partial<Pick<JournalData, 'iteration' | 'phase'>>;

/** Reads how every selected loop stands. It writes nothing and starts no process. */
export function readStatus(selection?: Selection): Status {
  const workspace = findWorkspace(selection);
  const prompt = workspace.named ? undefined : holderOf(promptFolder(workspace).lock);
  return {
    version: 1,
    loops: findLoops(workspace).map((loop) => statusOf(workspace, loop)),
    prompt: prompt ? { pid: prompt.pid, since: prompt.since } : null,
  };
}

/** The same with the split campaigns, for whose branches it asks git. */
export async function readWholeStatus(selection?: Selection): Promise<Status> {
  const status = readStatus(selection);
  const plans = status.loops.flatMap(({ plan, campaign }) => (campaign ? plan : []));
  const campaigns = plans.length > 0 ? await wholeCampaigns(findWorkspace(selection), plans) : [];
  return { ...status, ...(campaigns.length > 0 && { campaigns }) };
}

/** The plan and its state, as they stand in the user's checkout. */
export function storeOf(root: string, plan: string, planTag?: string): PlanStore {
  return new PlanStore(root, { ...layoutOf(root, plan), planTag });
}

export function statusOf(workspace: Workspace, loop: KnownLoop): LoopStatus {
  const holder = holderOf(loop.folder.lock);
  const journals = journalsOf(workspace, loop);
  const known: LoopStatus = {
    project: loop.project?.name ?? null,
    projectRoot: loop.project ? relativePath(workspace.root, loop.project.root) || '.' : null,
    plan: loop.plan,
    state: 'unreadable',
    iteration: 0,
    phases: [],
    phasesDone: 0,
    verified: false,
    knownFailures: [],
    consecutiveFailures: 0,
    pauseReason: null,
    lastFailure: null,
    stop: null,
    lastCommand: null,
    flaky: [],
    usage: null,
    running: holder ? runningOf(loop.folder, holder, journals) : null,
    interrupted: !holder && journals.length > 0,
    warnings: [],
    campaign: null,
    error: null,
  };
  const running = holder && ({ state: 'running', stop: null } as const);
  try {
    return { ...known, ...readProgress(workspace, loop, journals), ...running };
  } catch (thrown) {
    const { message, remedy } = faultOf(thrown);
    return { ...known, error: { message, remedy }, ...running };
  }
}

function readProgress({ root, planTag }: Workspace, loop: KnownLoop, journals: JournalData[]): Partial<LoopStatus> {
  const store = storeOf(root, loop.plan, planTag);
  // In a worktree, an iteration that lands nothing stays in the journal until one does.
  for (const entry of journals.flatMap((journal) => (journal.root === root ? [] : journal.pending))) {
    if (entry.kind === 'iteration' && entry.record.result !== 'completed') {
      const { iteration } = entry.record;
      if (!store.state.progress.logs.some((log) => log.iteration === iteration)) store.apply(entry);
    }
  }

  const { plan, progress, failure } = store.state;
  // What an earlier plan in this file left is there until this one's first run.
  const lastRun = store.earlier ? undefined : readLastRun(loop.folder);
  const asked = isRequested(loop.folder, 'pause') ? 'asked for with "ralph pause"' : null;
  const pauseReason = pauseOf(root, store.layout, progress) ?? asked;
  return {
    state: isClosed(progress, plan) ? 'closed' : pauseReason === null ? 'open' : 'paused',
    iteration: Math.max(progress.iteration, ...journals.map(({ iteration }) => iteration)),
    phases: plan.phases.map(({ id, key, title, done, optional }) => {
      const { iterations = 0, proof = null } = historyOf(progress, key) ?? {};
      return { id, title, done, optional, iterations, proof: done ? proof : null };
    }),
    phasesDone: progress.completed_phases.length,
    verified: progress.verification_passed,
    knownFailures: (isClosed(progress, plan) && progress.known_failures) || [],
    consecutiveFailures: failure?.consecutiveFailures ?? 0,
    pauseReason,
    lastCommand: lastRun?.command ?? null,
    stop: journals.length > 0 ? null : lastStopOf(store.state, lastRun, pauseReason !== null),
    lastFailure:
      failure?.lastFailureSummary && isUnfixed(store.state, journals.length > 0)
        ? { summary: failure.lastFailureSummary, at: failure.lastFailureAt, runUrl: failure.lastFailureRunUrl }
        : null,
    flaky: progress.flaky ?? [],
    usage: progress.usage ?? null,
    warnings: [...plan.warnings, ...store.warnings],
    campaign: campaignStatusOf(store.state, () => (store.earlier ? [] : readIterations(root, loop.plan))),
  };
}

/** A count with no iteration behind it was left by another tool. While a run has the tree, a tick may be the agent's. */
function isUnfixed({ progress, failure }: State, isHeld: boolean): boolean {
  if (progress.iteration === 0 || isHeld) return Boolean(failure?.consecutiveFailures);
  return [...progress.phases, progress.closing].some((history) => history?.refusal !== undefined && !history.done);
}

export function journalsOf({ repo, root }: Workspace, { plan, folder }: KnownLoop): JournalData[] {
  const lanes = entriesOf(folder.lanes).filter((entry) => entry.isFile() && entry.name.endsWith('.json'));
  const paths = [treeFolderOf({ repo, root }).journal, ...lanes.map(({ name }) => join(folder.lanes, name))];
  return paths.flatMap((path) => readJournal(path)?.data ?? []).filter(({ layout }) => layout.plan === plan);
}

/** For a command that would take away what the next run must recover. */
export function refuseKilled({ plan, interrupted }: LoopStatus): void {
  if (interrupted) throw new RalphError(`A run on ${plan} was killed.`, 'Run Ralph once more, to save its work.');
}

/** What the run that holds a loop is doing, as far as its events and journals tell. */
export function runningOf(folder: PlanFolder, holder: Holder, journals: readonly Lane[]): Running {
  const activity = new Activity();
  const calls = new Map<number, Call>();
  let agent = '';
  eventReader(folder, ({ runId, timestamp, event }) => {
    if (!holder.tag.includes(runId)) return;
    activity.note(event, Date.parse(timestamp));
    if (event.type === 'run_start') agent = event.agent;
    if (event.type === 'role_start') calls.set(event.iteration, event);
  })();

  const now = Date.now();
  return {
    pid: holder.pid,
    since: holder.since,
    phases: journals.flatMap(({ phase }) => phase?.id ?? []),
    elapsedMs: Math.max(0, now - Date.parse(holder.since)),
    usage: activity.usage ?? null,
    step: activity.countdown(now) || activity.steps({ outside: true }) || null,
    lanes: journals.map(({ root, iteration = [...calls.keys()].at(-1) ?? 0 }) => {
      const { phase, roles, step } = activity.of(iteration);
      const call = phase && calls.get(iteration);
      return {
        folder: root,
        iteration: phase ? iteration : null,
        phase: phase?.title ?? null,
        roles,
        step: (phase && step) || null,
        call: call ? { role: call.role, agent: call.agent ?? agent, transcript: call.transcript } : null,
      };
    }),
  };
}
