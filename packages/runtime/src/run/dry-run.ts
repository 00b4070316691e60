import { agentsOnPath } from '../agents/choose.js';
import { tasksOf } from '../checks/nx/graph.js';
import { asRalphError, UsageError } from '../errors.js';
import type { Role, Stop } from '../events.js';
import { UNCHECKED_REMEDY, uncheckedIn } from '../judge/unchecked.js';
import { OPTION_SPECS } from '../options/specs.js';
import { isOpen, readyPhases } from '../plan/plan.js';
import { contextEntry } from '../roles/briefing.js';
import { coderPrompt } from '../roles/coder.js';
import { paragraphs } from '../roles/prompts/sections.js';
import type { Session } from '../session/session.js';
import { count, listSome } from '../text/words.js';
import { openPlain } from '../trees/open.js';
import { phaseAssignment } from '../work/assignment.js';
import { newIteration } from '../work/iteration.js';
import { reasonToIdle } from '../workspace/idle.js';
import type { Job } from '../workspace/job.js';
import { describeRoster, keyWarnings, rosterFor } from './agents.js';

/** Says what a run would do. It calls no agent and writes nothing. */
export async function describeRun(session: Session, job: Job): Promise<Stop> {
  const { settings, store, roles } = job;
  const { plan } = store.state;
  const lane = await openPlain(session, job);
  const [phase] = readyPhases(plan);
  const assignment = phase && phaseAssignment(lane, phase);
  if (assignment?.project) lane.turnTo([assignment.project]);
  const { survey } = lane.base;
  const context = contextEntry(lane);
  if (context) lane.copy.store.apply(context);

  const { targets = [], checked = new Map(), atClosing = [] } = survey.choice ?? {};
  const present = targets.filter((target) => tasksOf(checked.values(), [target]).length > 0);
  const others = present.length > 0 && `${listSome(present, 30)} of each project that a change affects`;
  const { tests, leftOut } = uncheckedIn(job.home, survey);
  const checks = [...survey.ownChecks, ...(phase?.verify ?? [])];
  const idle = store.isClosed ? 'none, the plan is closed' : 'none, the plan only has to be closed';
  const facts = [
    store.layout.plan && `Plan: ${store.layout.plan}`,
    (await reasonToIdle(job))?.message,
    `Next phase: ${phase ? `${phase.position} of ${plan.phases.length}, ${phase.title}` : idle}`,
    `Agent: ${agentNameOf(job)}`,
    `Roles: ${[...roles].join(', ')}`,
    `Agent calls: ${describeCalls(job)}`,
    `Checks: ${settings.verify ? [listSome(checks, 30), others].filter(Boolean).join(', and ') || 'none' : 'off'}`,
    atClosing.length > 0 && `Checked only when edited, and at the closing: ${listSome(atClosing, 20)}.`,
    leftOut,
    tests && `${tests} ${UNCHECKED_REMEDY}`,
  ];
  const sandbox = session.launcher.sandbox?.describe(agentsNamedIn(job));
  const prompt = assignment && `Prompt:\n\n${await coderPrompt(newIteration(lane, assignment))}`;
  return dryRunOf(session, paragraphs(facts.filter(Boolean).join('\n'), describeOptions(job), sandbox, prompt));
}

export function dryRunOf(session: Session, text: string): Stop {
  session.emit({ type: 'dry_run', text });
  return { outcome: 'dry-run', message: 'No agent was called, and nothing was written.' };
}

function describeOptions({ origins, settings }: Job): string {
  const showsDefaults = settings.logLevel === 'debug';
  const shown = OPTION_SPECS.flatMap(({ name, flag }) => {
    const { given, source } = origins[name] ?? {};
    const value = Array.isArray(given) ? given.join(', ') : String(given);
    const isShown = source !== undefined && value !== '' && (source !== 'default' || showsDefaults);
    return isShown ? { flag, value, source } : [];
  });
  const width = Math.max(...shown.map(({ flag }) => flag.length));
  const lines = shown.map(({ flag, value, source }) => `  --${flag.padEnd(width)} ${value}  (${source})`);
  if (!showsDefaults) lines.push('  The others have their defaults, which --log-level=debug lists.');
  return ['Options:', ...lines].join('\n');
}

function describeCalls({ roles, settings, store }: Job): string {
  const { plan } = store.state;
  const open = plan.phases.filter(isOpen);
  const among = (...some: Role[]): number => some.filter((role) => roles.has(role)).length;
  const isOneReading = plan.phases.length === 1 && open.length === 1 && among('reviewer', 'architect') === 2;
  const isApart = settings.roleAgent.some((each) => /^\s*(reviewer|architect)\b/.test(each));
  const closing = among('architect', 'deslop') - Number(isOneReading && !isApart);
  // Ralph's own run of a migration or a codemod may be all that such a phase needs.
  const least =
    open.filter(({ migration, codemod }) => !migration && !codemod).length * among('coder', 'reviewer') + closing;
  const most = open.length * among('coder', 'tester', 'reviewer') + closing;
  const usual = `at least ${least} and at most ${most} for ${count(open.length, 'open phase')} and the closing, if nothing is refused.`;
  const further = `Each further iteration takes up to ${among('oracle', 'coder', 'tester', 'reviewer')}.`;
  return `${usual} ${further}${roles.size > 1 ? ' --roles=coder spends the fewest.' : ''}`;
}

function agentNameOf(job: Job): string {
  try {
    const roster = rosterFor(job);
    return [describeRoster(roster), ...keyWarnings(job, roster)].join('\n');
  } catch (error) {
    const fault = asRalphError(error);
    // An agent may be missing on this machine, but a wrong option is wrong everywhere.
    if (!fault || fault instanceof UsageError) throw error;
    return `none. ${fault.message} ${fault.remedy}`;
  }
}

/** They need not be installed here. */
function agentsNamedIn({ settings, request }: Job): string[] {
  const { agent, agentCommand, acpCommand, roleAgent, fallbackAgent } = settings;
  const others = [...roleAgent, ...fallbackAgent].map((each) => each.replace(/^\w+=|:.*/g, ''));
  return [agent ?? agentCommand ?? acpCommand ?? agentsOnPath(request.env)[0]?.name ?? '', ...others];
}
