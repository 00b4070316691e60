import { join } from 'node:path';
import prettyMs from 'pretty-ms';
import type { AgentReply } from '../agents/agent.js';
import { addUsage, type Role, type RoleResult } from '../events.js';
import { REFLOG_MARK } from '../git/commit.js';
import { readReply, type Reply } from '../roles/reply.js';
import { modelFor } from '../roles/tiers.js';
import { listSome, oneLine } from '../text/words.js';
import type { Iteration } from './context.js';
import { diffFile } from './diffs.js';
import { Halt } from '../session/halt.js';
import { budgetLimit, rateLimitWaitMs } from './stop-rules.js';
import { openTranscript, relay } from './transcript.js';
import { wait } from './wait.js';

export interface Answer extends Reply {
  result: RoleResult['result'];
  message: string;
}

const READING_ROLES: ReadonlySet<Role> = new Set(['reviewer', 'architect', 'oracle', 'planner']);

/** One role's turn, with a fresh context. A rate limit is waited out; a fault that no retry can mend halts the run. */
export async function callRole(it: Iteration, role: Role, prompt: string, cancel?: AbortSignal): Promise<Answer> {
  const { loop, record } = it;
  const { settings, tally } = loop;
  for (;;) {
    const { answer, error } = await callOnce(it, role, prompt, cancel);
    if (!error) return answer;
    const message = `${loop.agent.name}: ${oneLine(error.message, 1000)}`;
    if (error.reason === 'fault') {
      record.notes.push(`The ${role} failed; its transcript says how.`);
      loop.emit({ type: 'notice', level: 'warn', message });
      return answer;
    }
    if (error.reason !== 'rate-limit') throw new Halt({ outcome: 'agent-error', message, remedy: error.remedy });

    // A call may spend much before it meets the limit, and a repeat is no new iteration.
    const spent = budgetLimit(tally, settings);
    if (spent) throw new Halt(spent);
    const ms = settings.rateLimitWait
      ? rateLimitWaitMs(error.resetsAt, loop.clock.now(), tally.rateLimitWaitMs)
      : undefined;
    if (ms === undefined) {
      const remedy = `Run again ${error.resetsAt ? `after ${error.resetsAt.toISOString()}` : 'when the limit has reset'}.`;
      throw new Halt({ outcome: 'agent-error', message: `A rate limit was reached. ${message}`, remedy });
    }
    tally.rateLimitWaitMs += ms;
    await wait(loop, ms, { reason: 'rate-limit', message });
  }
}

async function callOnce(
  it: Iteration,
  role: Role,
  prompt: string,
  cancel: AbortSignal | undefined,
): Promise<{ answer: Answer; error?: AgentReply['error'] }> {
  const { loop, lane, phase, record } = it;
  const { settings, emit } = loop;
  const { iteration, tier } = record;
  const model = modelFor(settings, role, tier);
  const path = join(loop.folder.transcripts, `${iteration}-${role}-${loop.runId}.log`);
  loop.signal.throwIfAborted();

  const transcript = openTranscript(path, prompt);
  const events = relay(loop.redactor, (event) => emit({ ...event, iteration, role }));
  const watchdog = startWatchdog(settings);
  const began = loop.clock.now();
  emit({ type: 'role_start', iteration, role, tier, model, transcript: path });

  let reply: AgentReply;
  try {
    reply = await loop.agent.call({
      prompt,
      systemPrompt:
        loop.systemPrompt === undefined ? undefined : { text: loop.systemPrompt, mode: settings.systemPromptMode },
      access: READING_ROLES.has(role) ? 'read' : 'write',
      model,
      cwd: lane.cwd,
      readable: [diffFile(it)].filter((file) => prompt.includes(file)),
      env: {
        ...lane.verifier.env,
        ...REFLOG_MARK,
        RALPH_ROLE: role,
        RALPH_ITERATION: String(iteration),
        RALPH_PHASE_ID: oneLine(phase.id),
        RALPH_PHASE_TITLE: oneLine(phase.title, 1000),
        RALPH_PROJECT: loop.project ?? '',
        ...(model !== undefined && { RALPH_MODEL: model }),
      },
      signal: AbortSignal.any([loop.signal, watchdog.signal, ...(cancel ? [cancel] : [])]),
      onEvent(event) {
        watchdog.feed();
        if (settings.streaming) events.add(event);
      },
      onOutput(text) {
        watchdog.feed();
        transcript.write(text);
      },
    });
  } finally {
    watchdog.stop();
    events.end();
    transcript.close();
  }

  const cutShort =
    loop.signal.aborted || cancel?.aborted ? 'cancelled' : watchdog.signal.aborted ? 'timed out' : undefined;
  const error = cutShort ? undefined : reply.error;
  // What an agent said before it failed or was ended is not its last word.
  const message = cutShort || error ? '' : reply.message;
  const said = readReply(message, settings);
  const result = cutShort ?? (error ? 'error' : resultOf(role, said));

  const turn: RoleResult = { role, result, ms: loop.clock.now() - began, model, usage: reply.usage };
  record.roles.push(turn);
  record.lessons.push(...said.lessons);
  loop.tally.usage = addUsage(loop.tally.usage, reply.usage);
  if (role === 'coder') loop.tally.deniedTools = reply.deniedTools;
  emit({ type: 'role_end', iteration, ...turn });
  if (cutShort === 'timed out') note(it, `The ${role} was ended: ${String(watchdog.signal.reason)}.`);
  if (reply.deniedTools?.length && !READING_ROLES.has(role)) {
    note(
      it,
      `The ${role} was denied ${listSome([...new Set(reply.deniedTools)])}. Check the agent's permission settings.`,
    );
  }
  loop.signal.throwIfAborted();
  return { answer: { ...said, result, message }, error };
}

/** Puts something in the log, and on the screen at once. */
export function note({ loop, record }: Pick<Iteration, 'loop' | 'record'>, message: string): void {
  if (record.notes.includes(message)) return;
  record.notes.push(message);
  loop.emit({ type: 'notice', level: 'warn', message });
}

function resultOf(role: Role, reply: Reply): RoleResult['result'] {
  if (role === 'reviewer' || role === 'architect') {
    return reply.verdict === undefined ? 'no verdict' : reply.verdict === 'approve' ? 'approved' : 'rejected';
  }
  if (role !== 'coder') return 'replied';
  return reply.claimed ? 'claimed' : reply.blocked === undefined ? 'replied' : 'blocked';
}

interface Watchdog {
  signal: AbortSignal;
  feed(): void;
  stop(): void;
}

function startWatchdog({ iterationTimeout, idleTimeout }: { iterationTimeout: number; idleTimeout: number }): Watchdog {
  const controller = new AbortController();
  const after = (ms: number, reason: string): NodeJS.Timeout | undefined =>
    ms > 0 ? setTimeout(() => controller.abort(reason), ms) : undefined;
  const startIdle = (): NodeJS.Timeout | undefined =>
    after(idleTimeout, `it printed nothing for ${prettyMs(idleTimeout)} (--idle-timeout)`);
  const whole = after(iterationTimeout, `it ran for ${prettyMs(iterationTimeout)} (--iteration-timeout)`);
  let idle = startIdle();
  return {
    signal: controller.signal,
    feed() {
      clearTimeout(idle);
      idle = startIdle();
    },
    stop() {
      clearTimeout(whole);
      clearTimeout(idle);
    },
  };
}
