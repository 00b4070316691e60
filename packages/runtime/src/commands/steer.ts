import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RalphError, unlessRefused, UsageError } from '../errors.js';
import { setPaused } from '../options/contract.js';
import { findWorkspace, loopsAround, promptFolder, refuseMissingPlan } from '../workspace/workspace.js';
import type { Selection, Workspace } from '../workspace/workspace.js';
import { layoutOf } from '../workspace/own-files.js';
import { holderOf, refuseWhileHeld } from '../record/local/lock.js';
import { storeOf } from './status.js';
import { readContract } from '../record/contracts.js';
import { openQuestions } from '../record/exchanges.js';
import { isRequested, leaveNote, recall, request, withdraw } from '../record/local/inbox.js';
import type { PlanFolder } from '../record/local/folders.js';
import { stateFilesOf } from '../record/names.js';
import { parseProgress } from '../record/progress.js';
import { readIfPresent, replaceFile } from '../text/files.js';
import { listSome } from '../text/words.js';

export interface Steered {
  /** From the repository's root. Absent in prompt mode. */
  plan?: string;
  running: boolean;
}

export interface Lifted extends Steered {
  /** The files that held a pause. Their edits are uncommitted. */
  edited: string[];
}

type Addressee = Pick<Steered, 'plan'> & { folder: PlanFolder };

/** The next prompt holds the whole of a note. */
const LONGEST_NOTE = 8000;
const CANCEL_WAIT_MS = 60_000;

export function pauseLoops(selection?: Selection): Steered[] {
  const workspace = findWorkspace(selection);
  const all = addressees(workspace);
  const running = all.filter(isRunning);
  // Plans that wait their turn are paused too, but not for the sake of a prompt that runs beside them.
  const chosen = running.length > 0 && running.every(({ plan }) => plan === undefined) ? running : all;
  for (const { folder } of requireInbox(workspace, chosen)) request(folder, 'pause');
  return chosen.map(steered);
}

export async function cancelLoops(selection?: Selection): Promise<Steered[]> {
  const workspace = findWorkspace(selection);
  const all = addressees(workspace);
  const running = all.filter(isRunning);
  // Under `nx run-many` the next plan would start as soon as this one stops.
  for (const loop of workspace.nxRoot ? all : []) if (!running.includes(loop)) recall(loop.folder);
  const deadline = Date.now() + CANCEL_WAIT_MS;
  return Promise.all(
    running.map(async ({ plan, folder }) => {
      const token = holderOf(folder.lock)?.token;
      const goesOn = (): boolean => token !== undefined && holderOf(folder.lock)?.token === token;
      // A loop that is just starting clears its inbox, so the request is made until it is heard.
      for (; goesOn() && Date.now() < deadline; await sleep(100)) {
        if (!isRequested(folder, 'cancel')) request(folder, 'cancel');
      }
      return { plan, running: goesOn() };
    }),
  );
}

export function sendNote(text: string, { always, ...selection }: Selection & { always?: boolean } = {}): Steered {
  if (/^[\s.…]*$/.test(text)) throw new UsageError('The note is empty.', 'Say what the agent should know.');
  if (text.length > LONGEST_NOTE) {
    throw new UsageError(`A note holds at most ${LONGEST_NOTE} characters.`, 'Put it in a file, and name that.');
  }
  const workspace = findWorkspace(selection);
  const all = addressees(workspace);
  const isAsking = ({ plan }: Addressee): unknown =>
    plan !== undefined && unlessRefused(() => openQuestions(storeOf(workspace.root, plan).state.progress))?.length;
  // A note is for a loop that runs, or else for a plan whose agent waits for an answer.
  const likely = all.filter(all.some(isRunning) ? isRunning : isAsking);
  const [only, ...others] = requireInbox(workspace, likely.length > 0 ? likely : all);
  if (others.length > 0) {
    const names = listSome([only, ...others].map(({ plan }) => plan ?? 'a prompt'));
    throw new UsageError(`A note is for one loop, and here are ${names}.`, 'Choose with --project or --plan.');
  }
  leaveNote(only.folder, text, always);
  return steered(only);
}

export function resumeLoops(selection: Selection = {}): Lifted[] {
  if ((selection.env ?? process.env).RALPH_ROLE) {
    throw new RalphError('An agent may not lift a pause.', 'Leave that to the user.');
  }
  const workspace = findWorkspace(selection);
  // Plans can share an AGENTS.md, so all are looked at before any is edited.
  const looked = addressees(workspace).map((loop) => ({ ...loop, edited: filesThatPause(workspace, loop) }));
  const paused = looked.filter(({ folder, edited }) => edited.length > 0 || isRequested(folder, 'pause'));
  if (paused.some(({ edited }) => edited.length > 0)) refuseWhileHeld(workspace);

  return paused.map((loop) => {
    if (loop.plan !== undefined) unpause(workspace.root, loop.plan, loop.edited);
    withdraw(loop.folder, 'pause');
    return { ...steered(loop), edited: loop.edited };
  });
}

function filesThatPause({ root }: Workspace, { plan }: Addressee): string[] {
  if (plan === undefined) return [];
  const { progress: path } = stateFilesOf(plan);
  const { progress } = parseProgress(readIfPresent(join(root, path)), path);
  const { pausedIn } = readContract(root, layoutOf(root, plan));
  return [...(pausedIn === undefined ? [] : [pausedIn]), ...(progress.paused ? [path] : [])];
}

function unpause(root: string, plan: string, files: readonly string[]): void {
  for (const path of files) {
    if (path === stateFilesOf(plan).progress) {
      const store = storeOf(root, plan);
      store.apply({ kind: 'resume' });
      store.save();
    } else {
      const contract = readIfPresent(join(root, path));
      if (contract) replaceFile(join(root, path), setPaused(contract, false));
    }
  }
}

function addressees(workspace: Workspace): Addressee[] {
  const loops = loopsAround(workspace);
  const idle = loops.filter((loop) => !isRunning(loop));
  refuseMissingPlan(workspace, idle);
  const prompt = { folder: promptFolder(workspace) };
  return !workspace.named && isRunning(prompt) ? [...loops, prompt] : loops;
}

/** Refuses a message that nobody would ever read. Outside git, a plan gets its inbox with its first run. */
function requireInbox({ repo, cwd }: Workspace, loops: readonly Addressee[]): [Addressee, ...Addressee[]] {
  const [first, ...others] = loops;
  if (first && (repo || loops.every(isRunning))) return [first, ...others];
  throw new RalphError(
    `No loop is running in ${cwd}, and there is no ${first ? 'repository' : 'plan'} to leave word for.`,
    "Do this in the loop's folder, or name that with --working-dir.",
  );
}

function isRunning({ folder }: Addressee): boolean {
  return holderOf(folder.lock) !== undefined;
}

function steered(loop: Addressee): Steered {
  return { plan: loop.plan, running: isRunning(loop) };
}
