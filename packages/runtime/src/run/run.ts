import { resolve } from 'node:path';
import { EXIT_CODES, type RunResult, type Stop } from '../events.js';
import { Halt, stopFor } from '../session/halt.js';
import { runLoop, type LoopResult } from '../loop/loop.js';
import { renewed } from '../loop/stop-rules.js';
import { newTally, type Tally } from '../session/tally.js';
import { readOptions } from '../options/given.js';
import type { Options, Settings } from '../options/options.generated.js';
import { resolveOptions } from '../options/resolve.js';
import { readCheckpoint, writeCheckpoint, type Checkpoint } from '../state/local/checkpoint.js';
import { runHook } from './hooks.js';
import { NESTED } from '../session/locks.js';
import { nextCommand } from './next.js';
import type { Given } from '../workspace/job.js';
import type { RunRequest } from '../session/request.js';
import { Session } from '../session/session.js';
import type { Setup } from '../workspace/job.js';
import { lookAround, startLoop } from './start.js';

/** How much is known of a run, which may stop at any point of its start. */
export interface Known {
  settings: Settings;
  cwd: string;
  tally: Tally;
  setup?: Setup;
}

/** Runs a loop to its end. Whatever stops it is in the result; only a bug in Ralph rejects. */
export function run(request: RunRequest = {}): Promise<RunResult> {
  return inSession(request, (session, known) => conduct(session, request, known));
}

/** Gives some work a session, and reports its end, whatever that is. */
export async function inSession(
  request: RunRequest,
  work: (session: Session, known: Known) => Promise<LoopResult & { next?: string }>,
): Promise<RunResult> {
  const session = new Session(request);
  const { channel, env } = session;
  const { terminal, target = 'ralph' } = request;
  const json = String(request.options?.json) === 'true';
  const known: Known = {
    settings: resolveOptions([{ source: 'flag', values: { json } }], 'plan').settings,
    cwd: '.',
    tally: newTally(),
  };

  try {
    const ending = await work(session, known)
      .catch((error: unknown): LoopResult => {
        const stop = stopFor(session.signal.aborted ? session.signal.reason : error);
        if (!stop) throw error;
        return { ...stop, verified: false, attempts: [] };
      })
      .finally(() => session.end());

    const { settings, cwd, tally, setup } = known;
    const result: RunResult = channel.redactor.data({
      ...ending,
      exitCode: EXIT_CODES[ending.outcome],
      iterations: tally.iterations,
      phasesFinished: tally.phasesFinished,
      ms: session.elapsedMs,
      usage: tally.usage,
      ...(setup && { next: nextCommand(setup, ending.outcome, target) }),
    });
    if (!channel.isOpen) {
      // The fault may be an output that cannot be opened. The terminal must still hear of it.
      const onScreen = { settings: { ...settings, dryRun: true }, cwd, env, terminal };
      await channel.open({ ...onScreen, settings }).catch(() => channel.open(onScreen));
    }
    if (setup) await runHook(session, setup, result);
    channel.emit({ type: 'run_end', ...result });
    return result;
  } finally {
    await channel.close();
  }
}

async function conduct(session: Session, asked: RunRequest, known: Known): Promise<LoopResult> {
  const { channel, env } = session;
  const saved =
    asked.resumeFrom === undefined ? undefined : resumed(asked, resolve(asked.cwd ?? '.', asked.resumeFrom));
  const request = saved?.request ?? asked;
  const { prompt, options = {}, target = 'ralph', terminal } = request;
  Object.assign(known, readOptions({ options, cwd: request.cwd, env }), { tally: newTally(saved?.counters) });
  if (env.RALPH_ROLE && !known.settings.dryRun) throw NESTED;

  const given: Given = { mode: prompt === undefined ? 'plan' : 'prompt', options, cwd: known.cwd, env, target };
  const setup = await lookAround(session, given, request, known.settings.dryRun);
  const { settings, place } = setup;
  Object.assign(known, { setup, settings });
  await channel.open({ settings, cwd: place.cwd, env, terminal });
  session.limitTo(settings.timeout);
  if (prompt !== undefined && asked.options?.plan !== undefined) {
    channel.say(
      'warn',
      '--plan is not used with a prompt. To guide the work on a plan, give the text to --prompt-stack.',
    );
  }

  const tally = Object.assign(known.tally, renewed(known.tally, saved?.outcome, settings));
  const save = (stop?: Stop): void => {
    if (settings.checkpointFile === undefined) return;
    const { touched, lastChecks, ...counters } = tally;
    const checkpoint = {
      prompt,
      options: givenOptions(setup),
      cwd: place.cwd,
      target,
      counters,
      outcome: stop?.outcome,
    };
    writeCheckpoint(resolve(place.cwd, settings.checkpointFile), checkpoint);
  };
  const loop = await startLoop(session, setup, { given, request, tally, save });
  save();
  const result = await runLoop(loop);
  save(result);
  return result;
}

/** The saved run, with any new options over its own. */
function resumed(asked: RunRequest, path: string): { request: RunRequest } & Pick<Checkpoint, 'counters' | 'outcome'> {
  const { prompt, cwd, target, options, counters, outcome } = readCheckpoint(path);
  if (outcome === 'done')
    throw new Halt({ outcome: 'nothing-to-do', message: `The run saved in ${path} was finished.` });
  const { agent, agentCommand, acpCommand, ...rest } = options;
  const hasNewAgent = asked.options?.agent ?? asked.options?.agentCommand ?? asked.options?.acpCommand;
  const merged = { ...(hasNewAgent ? rest : options), ...asked.options, checkpointFile: path, workingDir: cwd };
  return { request: { ...asked, prompt, target, options: merged }, counters, outcome };
}

/** Those that no file holds, and that would be gone with this process. */
function givenOptions({ origins }: Setup): Options {
  const passing = Object.entries(origins).filter(([, { source }]) => source === 'flag' || source === 'environment');
  return Object.fromEntries(passing.map(([name, { given }]) => [name, given]));
}
