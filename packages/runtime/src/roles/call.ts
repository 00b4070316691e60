import { join } from 'node:path';
import type { AgentError, AgentReply } from '../agents/agent.js';
import { Halt } from '../errors.js';
import type { Refusal, RoleResult } from '../events.js';
import type { Change } from '../git/change.js';
import { REFLOG_MARK } from '../git/commit.js';
import { complaintOf, whenAllAreAway, type Member } from '../session/roster.js';
import { clip, clipMiddle, listSome, oneLine, plain } from '../text/words.js';
import { agentEnvironment } from '../trees/environment.js';
import { bookCall, countCall, overBudget } from '../work/budget.js';
import { collectChange, note, type Iteration } from '../work/iteration.js';
import { diffFile } from './briefing.js';
import { openMailbox } from './mailbox.js';
import { section } from './prompts/sections.js';
import { readReply, type Reply } from './reply.js';
import type { RoleDefinition } from './role.js';
import { effortFor, modelFor } from './tiers.js';
import { openTranscript, relay } from './transcript.js';
import { startWatchdog } from './watchdog.js';

/** Only a runaway reply is longer. */
const LONGEST_TEXT = 100_000;

const CUT_OFF = section(
  'Work in progress',
  'An earlier call for this task was cut off. Whatever it wrote is still in the tree: look with `git status`, and go on from there.',
);

export interface Answer extends Reply {
  result: RoleResult['result'];
  message: string;
  deniedTools?: string[];
  error?: AgentError;
}

type Call = { member: Member; prompt: string; cancel?: AbortSignal };
type Consulted = Answer & { change: Change };

/** Calls a role, and undoes what it may not write, even where the run is stopping. Returns the change that is left. */
export async function consult(iteration: Iteration, role: RoleDefinition, change: Change): Promise<Consulted> {
  const allowed = (path: string): boolean => role.mayWrite?.(path, iteration, change) ?? false;
  const writer = role.name === 'deslop' ? role.name : `the ${role.name}`;
  const answer = await callRole(iteration, role, await role.prompt(iteration, change)).finally(async () => {
    for (const message of await iteration.lane.keepHead()) note(iteration, message);
    note(iteration, await iteration.lane.copy.undoWrites(change.tree, writer, allowed));
  });
  return { ...answer, change: await collectChange(iteration) };
}

/**
 * One role's turn, with a fresh context. Where its agent is not there, the next takes over from the tree as it is.
 * A rate limit that none can cover is waited out; a fault that no retry can fix, or a spent budget, halts the run.
 */
export async function callRole(
  iteration: Iteration,
  role: RoleDefinition,
  prompt: string,
  cancel?: AbortSignal,
): Promise<Answer> {
  const { session, job, lane, record } = iteration;
  const { roster, clock, tally } = session;
  const tried = new Set<Member>();
  let failed: Answer | undefined;
  for (;;) {
    session.signal.throwIfAborted();
    const spent = overBudget(lane);
    if (spent) throw new Halt(spent);

    const member = roster.next(role.name, clock.now(), tried);
    if (member) {
      const turned = roster.assign(role.name, member);
      if (turned) record.switches = [...(record.switches ?? []), turned.message];
      // The record is committed, and an agent's error may be a program's raw output.
      if (turned) session.warn(turned.message + (turned.error ? ` It said: ${oneLine(turned.error.message)}` : ''));
      const told = failed && role.access === 'write' ? `${prompt}\n${CUT_OFF}\n` : prompt;
      const answer = await callOnce(iteration, role, { member, prompt: told, cancel });
      const { error } = answer;
      if (!error) return answer;
      const message = complaintOf({ member, error });
      if (!roster.sendAway(member, error, clock.now()))
        throw new Halt({ outcome: 'agent-error', message, remedy: 'remedy' in error ? error.remedy : undefined });
      if (error.reason === 'fault') session.warn(message);
      tried.add(member);
      failed = answer;
      continue;
    }

    const { timeout, rateLimitWait: mayWait } = job.settings;
    // A job that waits until its time is up costs hours, and looks like one that has worked.
    const leftMs = timeout > 0 && session.isCi ? timeout - session.elapsedMs : undefined;
    const patience = { now: clock.now(), waitedMs: tally.rateLimitWaitMs, mayWait, leftMs };
    const step = whenAllAreAway(roster.absences(role.name), patience);
    if (!step) {
      record.notes.push(`The ${role.name} failed; its transcript says how.`);
      return failed ?? { ...readReply('', job.settings), result: 'error', message: '' };
    }
    if ('stop' in step) throw new Halt(step.stop);
    const ms = Math.max(0, step.waitFor.until - patience.now);
    tally.rateLimitWaitMs += ms;
    await session.wait(ms, { reason: 'rate-limit', message: complaintOf(step.waitFor) });
    roster.callBack(step.waitFor.member);
    tried.clear();
  }
}

/** Anything but an approval is an objection, unless the call itself failed or was not wanted any more. */
export function objectionsOf({ name }: RoleDefinition, answer: Answer): Refusal[] {
  const { result } = answer;
  if (result === 'approved' || result === 'error' || result === 'cancelled') return [];
  const what = result === 'rejected' ? 'rejected the work' : 'gave no verdict, which is no approval';
  const body = wordsOf(answer);
  const gist = oneLine(body, 600);
  const message = `The ${name} ${what}${gist ? `: ${gist}` : '.'}`;
  return [{ rule: name, message, detail: body.length > 600 ? clip(body, 12_000) : undefined }];
}

/** What came with a verdict, before it or in a summary after it. */
function wordsOf({ body, summary = '' }: Reply): string {
  return (body.includes(summary) ? body : `${body}\n\n${summary}`).replace(/<\/?summary>/g, '').trim();
}

async function callOnce(iteration: Iteration, definition: RoleDefinition, call: Call): Promise<Answer> {
  const { member, prompt, cancel } = call;
  const { session, job, lane, assignment, record } = iteration;
  const { settings } = job;
  const { name: role, access } = definition;
  const { iteration: number } = record;
  const tier = (role === 'reviewer' && iteration.signOff) || record.tier;
  const effort = effortFor(settings, tier, assignment.history()?.refused);
  const { agent } = member;
  // The model options name models of the main agent, which another program would not know.
  const other = agent === session.roster.main.agent ? undefined : agent.name;
  const model = member.model ?? (other === undefined ? modelFor(settings, definition, tier) : undefined);
  const name = [number, role, ...(other ? [other] : []), session.runId].join('-');
  const path = join(job.folder.transcripts, `${name}.log`);

  await lane.copy.tree.show?.(lane.copy.base);
  const transcript = openTranscript(path, prompt);
  const events = relay(session.redactor, (event) => session.emit({ ...event, iteration: number, role }));
  const watchdog = startWatchdog(prompt, settings);
  const env = agentEnvironment(job, lane.cwd, lane.copy.tree.env);
  const mailbox =
    access === 'write' && iteration.check
      ? openMailbox(iteration.check, env, watchdog.feed, session.launcher.sandbox?.scratch())
      : undefined;
  const began = session.clock.now();
  session.emit({ type: 'role_start', iteration: number, role, tier, model, transcript: path, agent: other });

  let reply: AgentReply;
  let hasUsedTools = false;
  try {
    reply = await agent.call({
      prompt,
      systemPrompt: job.systemPrompt,
      access,
      model,
      effort,
      cwd: lane.cwd,
      readable: [diffFile(iteration)].filter((file) => prompt.includes(file)),
      env: {
        ...env,
        ...mailbox?.env,
        ...REFLOG_MARK,
        RALPH_ROLE: role,
        RALPH_ITERATION: String(number),
        RALPH_PHASE_ID: oneLine(assignment.ref.id),
        RALPH_PHASE_TITLE: oneLine(assignment.ref.title, 1000),
        RALPH_PROJECT: assignment.project ?? job.project?.name ?? '',
        ...(model !== undefined && { RALPH_MODEL: model }),
        ...(effort && { RALPH_EFFORT: effort }),
      },
      launcher: mailbox?.lentBy(session.launcher) ?? session.launcher,
      signal: AbortSignal.any([session.signal, watchdog.signal, ...(cancel ? [cancel] : [])]),
      onEvent(event) {
        watchdog.hear(event);
        hasUsedTools ||= event.type === 'agent_tool_call';
        if (settings.streaming) events.add(event);
      },
      onUsage: (usage) => bookCall(iteration, agent.name, usage),
      onOutput(text) {
        watchdog.feed();
        transcript.write(text);
      },
    });
  } finally {
    watchdog.stop();
    events.end();
    transcript.close();
    await mailbox?.close();
  }

  const isCancelled = session.signal.aborted || cancel?.aborted;
  const lingered = !isCancelled && watchdog.signal.aborted ? watchdog.lastWord() : undefined;
  const cutShort = isCancelled ? 'cancelled' : watchdog.signal.aborted && !lingered ? 'timed out' : undefined;
  const error = cutShort || lingered ? undefined : reply.error;
  // Otherwise, what an agent said before it failed or was ended is not its last word.
  const raw = lingered ?? (cutShort || error ? '' : reply.message);
  // Every part that is kept of a reply is cut from this.
  const message = session.redactor.text(plain(raw));
  if (lingered) note(iteration, `The ${role} had finished but did not exit, so Ralph ended it.`);
  const said = readReply(message, settings);
  const result = cutShort ?? (error ? 'error' : resultOf(definition, said));

  const { usage, deniedTools } = reply;
  const ms = session.clock.now() - began;
  const turn: RoleResult & { agent: string } = { role, result, ms, agent: agent.name, model, usage };
  const words = (definition.answer === 'verdict' || role === 'tester') && wordsOf(said);
  if (words) turn.words = clipMiddle(words, LONGEST_TEXT);
  countCall(iteration, turn, !error || hasUsedTools);
  record.lessons.push(...said.lessons);
  if (said.tests && access === 'write') iteration.testing.named = `${iteration.testing.named ?? ''}${said.tests}\n`;
  session.emit({ type: 'role_end', iteration: number, ...turn });
  if (cutShort === 'timed out') note(iteration, `The ${role} was ended: ${String(watchdog.signal.reason)}.`);
  if (deniedTools?.length && access === 'write') {
    const tools = listSome([...new Set(deniedTools)]);
    note(iteration, `The ${role} was denied ${tools}. Check the agent's permission settings.`);
  }
  session.signal.throwIfAborted();
  return { ...said, result, message, deniedTools, error };
}

function resultOf({ answer }: RoleDefinition, { verdict, claimed, blocked }: Reply): RoleResult['result'] {
  if (answer === 'verdict') return verdict ? (verdict === 'approve' ? 'approved' : 'rejected') : 'no verdict';
  if (answer === 'text') return 'replied';
  return claimed ? 'claimed' : blocked === undefined ? 'replied' : 'blocked';
}
