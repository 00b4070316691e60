import { join } from 'node:path';
import type { AgentReply } from '../agents/agent.js';
import { addUsage, type Refusal, type RoleResult } from '../events.js';
import type { Change } from '../git/change.js';
import { REFLOG_MARK } from '../git/commit.js';
import { Halt } from '../session/halt.js';
import { budgetLimit, rateLimitWaitMs } from '../session/tally.js';
import { clip, listSome, oneLine } from '../text/words.js';
import { collectChange, note, type Iteration } from '../work/iteration.js';
import { diffFile } from './diff.js';
import { readReply, type Reply } from './reply.js';
import type { RoleDefinition } from './role.js';
import { modelFor } from './tiers.js';
import { openTranscript, relay } from './transcript.js';
import { startWatchdog } from './watchdog.js';

export interface Answer extends Reply {
  result: RoleResult['result'];
  message: string;
  deniedTools?: string[];
}

/** Calls a role, and undoes what it may not write, even where the run is stopping. Returns the change that is left. */
export async function consult(
  iteration: Iteration,
  role: RoleDefinition,
  change: Change,
): Promise<Answer & { change: Change }> {
  const allowed = (path: string): boolean => role.mayWrite?.(path, iteration, change) ?? false;
  const writer = role.name === 'deslop' ? role.name : `the ${role.name}`;
  const answer = await callRole(iteration, role, await role.prompt(iteration, change)).finally(async () =>
    note(iteration, await iteration.lane.copy.undoWrites(change.tree, writer, allowed)),
  );
  return { ...answer, change: await collectChange(iteration) };
}

/** One role's turn, with a fresh context. A rate limit is waited out; a fault that no retry can fix halts the run. */
export async function callRole(
  iteration: Iteration,
  role: RoleDefinition,
  prompt: string,
  cancel?: AbortSignal,
): Promise<Answer> {
  const { session, job, record } = iteration;
  const { tally } = session;
  for (;;) {
    const { answer, error } = await callOnce(iteration, role, { prompt, cancel });
    if (!error) return answer;
    const message = `${session.agentFor(role.name).name}: ${oneLine(error.message, 1000)}`;
    if (error.reason === 'fault') {
      record.notes.push(`The ${role.name} failed; its transcript says how.`);
      session.warn(message);
      return answer;
    }
    if (error.reason !== 'rate-limit') throw new Halt({ outcome: 'agent-error', message, remedy: error.remedy });

    // A call may spend much before it meets the limit, and a repeat is no new iteration.
    const spent = budgetLimit(tally, job.settings);
    if (spent) throw new Halt(spent);
    const ms = job.settings.rateLimitWait
      ? rateLimitWaitMs(error.resetsAt, session.clock.now(), tally.rateLimitWaitMs)
      : undefined;
    if (ms === undefined) {
      const remedy = `Run again ${error.resetsAt ? `after ${error.resetsAt.toISOString()}` : 'when the limit has reset'}.`;
      throw new Halt({ outcome: 'agent-error', message: `A rate limit was reached. ${message}`, remedy });
    }
    tally.rateLimitWaitMs += ms;
    await session.wait(ms, { reason: 'rate-limit', message });
  }
}

/** Anything but an approval is an objection, unless the call itself failed or was not wanted any more. */
export function objectionsOf({ name }: RoleDefinition, answer: Answer): Refusal[] {
  const { result, summary = '' } = answer;
  if (result === 'approved' || result === 'error' || result === 'cancelled') return [];
  const what = result === 'rejected' ? 'rejected the work' : 'gave no verdict, which is no approval';
  const body = answer.body.includes(summary) ? answer.body : `${answer.body}\n\n${summary}`.trim();
  const gist = oneLine(body, 600);
  const message = `The ${name} ${what}${gist ? `: ${gist}` : '.'}`;
  return [{ rule: name, message, detail: body.length > 600 ? clip(body, 12_000) : undefined }];
}

async function callOnce(
  iteration: Iteration,
  definition: RoleDefinition,
  { prompt, cancel }: { prompt: string; cancel?: AbortSignal },
): Promise<{ answer: Answer; error?: AgentReply['error'] }> {
  const { session, job, lane, assignment, record } = iteration;
  const { settings } = job;
  const { name: role, access } = definition;
  const { iteration: number, tier } = record;
  const model = modelFor(settings, definition, tier);
  const path = join(job.folder.transcripts, `${number}-${role}-${session.runId}.log`);
  session.signal.throwIfAborted();

  const transcript = openTranscript(path, prompt);
  const events = relay(session.redactor, (event) => session.emit({ ...event, iteration: number, role }));
  const watchdog = startWatchdog(settings);
  const began = session.clock.now();
  session.emit({ type: 'role_start', iteration: number, role, tier, model, transcript: path });

  let reply: AgentReply;
  try {
    reply = await session.agentFor(role).call({
      prompt,
      systemPrompt:
        job.systemPrompt === undefined ? undefined : { text: job.systemPrompt, mode: settings.systemPromptMode },
      access,
      model,
      cwd: lane.cwd,
      readable: [diffFile(iteration)].filter((file) => prompt.includes(file)),
      env: {
        ...lane.verifier.env,
        ...REFLOG_MARK,
        RALPH_ROLE: role,
        RALPH_ITERATION: String(number),
        RALPH_PHASE_ID: oneLine(assignment.ref.id),
        RALPH_PHASE_TITLE: oneLine(assignment.ref.title, 1000),
        RALPH_PROJECT: assignment.project ?? job.project?.name ?? '',
        ...(model !== undefined && { RALPH_MODEL: model }),
      },
      launcher: session.launcher,
      signal: AbortSignal.any([session.signal, watchdog.signal, ...(cancel ? [cancel] : [])]),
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
    session.signal.aborted || cancel?.aborted ? 'cancelled' : watchdog.signal.aborted ? 'timed out' : undefined;
  const error = cutShort ? undefined : reply.error;
  // What an agent said before it failed or was ended is not its last word.
  const message = cutShort || error ? '' : reply.message;
  const said = readReply(message, settings);
  const result = cutShort ?? (error ? 'error' : resultOf(definition, said));

  const { usage, deniedTools } = reply;
  const turn: RoleResult = { role, result, ms: session.clock.now() - began, model, usage };
  record.roles.push(turn);
  record.lessons.push(...said.lessons);
  session.tally.usage = addUsage(session.tally.usage, usage);
  session.emit({ type: 'role_end', iteration: number, ...turn });
  if (cutShort === 'timed out') note(iteration, `The ${role} was ended: ${String(watchdog.signal.reason)}.`);
  if (deniedTools?.length && access === 'write') {
    const tools = listSome([...new Set(deniedTools)]);
    note(iteration, `The ${role} was denied ${tools}. Check the agent's permission settings.`);
  }
  session.signal.throwIfAborted();
  return { answer: { ...said, result, message, deniedTools }, error };
}

function resultOf({ answer }: RoleDefinition, { verdict, claimed, blocked }: Reply): RoleResult['result'] {
  if (answer === 'verdict')
    return verdict === undefined ? 'no verdict' : verdict === 'approve' ? 'approved' : 'rejected';
  if (answer === 'text') return 'replied';
  return claimed ? 'claimed' : blocked === undefined ? 'replied' : 'blocked';
}
