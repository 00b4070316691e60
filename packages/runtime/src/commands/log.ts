import { statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { replay } from '../agents/replay.js';
import { RalphError } from '../errors.js';
import type { AgentEvent, Emit, RalphEvent } from '../events.js';
import { Activity } from '../output/activity.js';
import { linesOf } from '../output/lines.js';
import { Page } from '../output/page.js';
import type { Redactor } from '../output/redact.js';
import { painterFor, type Paint, type Terminal } from '../output/terminal.js';
import { readLines } from '../process/lines.js';
import { eventReader, type LoggedEvent } from '../record/local/event-log.js';
import type { PlanFolder } from '../record/local/folders.js';
import { holderOf } from '../record/local/lock.js';
import { growingFile } from '../text/growing-file.js';
import { plain } from '../text/words.js';
import { findLoops, findWorkspace, loopsAround, promptFolder } from '../workspace/workspace.js';
import type { Selection, Workspace } from '../workspace/workspace.js';
import { redactorFor } from '../workspace/secrets.js';

export interface LogRequest extends Selection, Pick<TranscriptView, 'prompt' | 'raw'> {
  /** Default: the latest, and while following, all that come after it. */
  iteration?: number;
  /** Go on while the iteration runs. Default: true. */
  follow?: boolean;
  terminal: Terminal;
  signal?: AbortSignal;
}

const POLL_MS = 200;
const STEP_EVERY_MS = 10_000;

interface TranscriptView {
  agent: string;
  redactor: Redactor;
  /** Also what the agent was told. */
  prompt?: boolean;
  /** The program's own output, where it would be read through its adapter. */
  raw?: boolean;
}

/** `read` hands on the whole lines that have arrived, and `finish` the rest. */
type TranscriptReader = { read(): void; finish(): void };

/** A call that was repeated after a rate limit starts again in the same file. */
const PROMPT_MARK = /=== prompt \(format \d+\) ===$/;
const OUTPUT_MARK = '=== output ===';

export async function printLog(request: LogRequest): Promise<void> {
  const { iteration, follow = true, terminal, signal, env = process.env } = request;
  const workspace = findWorkspace(request);
  const folder = chooseLoop(workspace);
  const isRunning = (): boolean => follow && !signal?.aborted && holderOf(folder.lock) !== undefined;

  let { start, latest } = findStart(folder, iteration);
  // A loop that has just taken its lock may have logged nothing yet. The lock's tag holds the id of its run.
  const hasBegun = (): boolean => start !== undefined && holderOf(folder.lock)?.tag.includes(start.runId) === true;
  while (iteration === undefined && !hasBegun() && isRunning()) {
    await sleep(POLL_MS);
    ({ start, latest } = findStart(folder, iteration));
    // A run that was waited for is shown whole, however far it has come meanwhile.
    if (start) start.first = 0;
  }
  if (!start) throw nothingToShow(iteration, latest);

  const { runId, first } = start;
  const paint = painterFor(terminal.stdout, env);
  const page = new Page(terminal, paint);
  const print = printerFor(page, paint);
  const view: TranscriptView = { ...request, agent: '', redactor: redactorFor(workspace, env) };
  const transcripts = new Map<string, TranscriptReader>();
  const shown = new Set<number>();
  const activity = new Activity();
  let [over, stepAt] = [false, 0];
  const readEvents = eventReader(folder, ({ event, ...logged }) => {
    if (logged.runId !== runId) return void (over ||= shown.size > 0);
    if (event.type === 'run_start') view.agent = event.agent;
    if (event.type === 'run_start' && first === 0) shown.add(0);
    if (opensIteration(event) && (iteration === undefined ? event.iteration >= first : event.iteration === first)) {
      shown.add(event.iteration);
    }
    if (over || shown.size === 0) return;
    const at = Date.parse(logged.timestamp);
    activity.note(event, at);
    const isOutside =
      'scope' in event ? event.scope !== 'change' : event.type === 'progress' && !activity.of(event.iteration).phase;
    if ('iteration' in event && !shown.has(event.iteration) && !isOutside) return;

    const isDue = event.type === 'progress' ? at - stepAt >= STEP_EVERY_MS : event.type === 'verify_start' && isOutside;
    if (isDue && activity.steps()) {
      page.print(paint('dim', `  ${activity.steps()}`));
      stepAt = at;
    }

    const nameOf = (call: { iteration: number; role: string; agent?: string }): string =>
      `${call.iteration} ${call.role} ${call.agent ?? view.agent}`;
    if (event.type === 'role_end') transcripts.get(nameOf(event))?.finish();
    print(view.redactor.data(event));
    if (event.type === 'role_start' && !transcripts.has(nameOf(event))) {
      const { iteration, role, agent = view.agent } = event;
      // By its name alone, since the repository may have been moved.
      const path = join(folder.transcripts, basename(event.transcript));
      const reader = transcriptReader(path, { ...view, agent }, (said) => print({ ...said, iteration, role }));
      transcripts.set(nameOf(event), reader);
    }
    over = event.type === 'run_end' || (event.type === 'iteration_end' && iteration !== undefined);
  });

  // The lock is read first, so that the last round misses nothing that was written before it was released.
  for (let live = isRunning(); ; live = isRunning()) {
    readEvents();
    if (over || !live) break;
    for (const transcript of transcripts.values()) transcript.read();
    await sleep(POLL_MS);
  }
  for (const transcript of transcripts.values()) transcript.finish();
  page.finishLines();
}

/** The loop that was named, or that belongs to this folder. Among several: one that runs, or else the one that ran last. */
function chooseLoop(workspace: Workspace): PlanFolder {
  const around = workspace.named || workspace.cwd === workspace.root ? [] : loopsAround(workspace);
  const prompt = promptFolder(workspace);
  const folders = [
    ...(around.length > 0 ? around : findLoops(workspace)).map(({ folder }) => folder),
    ...(workspace.named ? [] : [prompt]),
  ];
  const rank = (folder: PlanFolder): number =>
    (statSync(folder.events, { throwIfNoEntry: false })?.mtimeMs ?? 0) + (holderOf(folder.lock) ? Date.now() : 0);
  return folders.sort((a, b) => rank(b) - rank(a))[0] ?? prompt;
}

/**
 * The last time that an iteration of this number began: prompts count from 1 in every run.
 * A run that has no iteration is shown from its start, while it is going on or is all that there is.
 */
function findStart(folder: PlanFolder, wanted?: number): { start?: { runId: string; first: number }; latest?: number } {
  const result: ReturnType<typeof findStart> = {};
  const tag = holderOf(folder.lock)?.tag;
  eventReader(folder, ({ runId, event }: LoggedEvent) => {
    if (event.type === 'run_start' && wanted === undefined && (!result.latest || tag?.includes(runId)))
      result.start = { runId, first: 0 };
    if (!opensIteration(event)) return;
    result.latest = event.iteration;
    if (event.iteration === (wanted ?? event.iteration)) result.start = { runId, first: event.iteration };
  })();
  return result;
}

/** A round of `ralph plan` is no iteration, and begins with its planner. */
function opensIteration(event: RalphEvent): event is Extract<RalphEvent, { type: 'iteration_start' | 'role_start' }> {
  return event.type === 'iteration_start' || (event.type === 'role_start' && event.role === 'planner');
}

function printerFor(page: Page, paint: Paint): Emit {
  let begun = false;
  return (event) => {
    if (event.type === 'agent_text' || event.type === 'agent_reasoning') {
      const key = `${event.iteration} ${event.role} ${event.type}`;
      const style = event.type === 'agent_reasoning' ? 'dim' : undefined;
      return page.stream({ key, gutter: '  │ ', style }, event.text);
    }
    if (event.type === 'iteration_start' && begun) page.print('');
    begun = true;
    if (event.type === 'notice' && event.level !== 'debug') page.print(paint('yellow', `  ! ${plain(event.message)}`));
    if (event.type === 'run_end') page.print(`\n${event.outcome}: ${plain(event.message)}`);
    const lines = linesOf(event, { paint, columns: page.columns, inFull: true });
    if (lines.length > 0) page.print(lines.join('\n'));
  };
}

function nothingToShow(iteration: number | undefined, latest: number | undefined): RalphError {
  const what =
    iteration === undefined ? 'There is no transcript here.' : `There is no transcript of iteration ${iteration} here.`;
  const where =
    'Transcripts stay on the machine where the loop ran; ralph_log.md, beside the plan, has a summary of each iteration.';
  return new RalphError(what, latest === undefined ? where : `The latest is ${latest}. ${where}`);
}

/** Reads a transcript, which is raw on disk, as redacted events. The prompt comes as reasoning, to set it apart. */
export function transcriptReader(
  path: string,
  { agent, redactor, prompt, raw }: TranscriptView,
  emit: (event: AgentEvent) => void,
): TranscriptReader {
  const events = redactor.stream(emit);
  const output = replay(raw ? '' : agent, events.add);
  let inPrompt = false;
  const lines = readLines((line) => {
    const ofPrompt = inPrompt || PROMPT_MARK.test(line);
    inPrompt = ofPrompt && line !== OUTPUT_MARK;
    if (!ofPrompt) output.add(line);
    else if (prompt) events.add({ type: 'agent_reasoning', text: `${line}\n` });
  });
  const read = growingFile(path, lines.add);
  return {
    read,
    finish() {
      read();
      lines.end();
      output.end();
      events.end();
    },
  };
}
