import { existsSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { Agent } from '../agents/agent.js';
import { agentOnPath, chooseAgent, isModelKey, PROGRAMS } from '../agents/choose.js';
import { listOf } from '../checks/manifest.js';
import { projectVariables } from '../checks/nx/environment.js';
import { RalphError, unlessRefused, UsageError } from '../errors.js';
import { ROLES, type Role } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import { eventLog, pruneEvents, pruneTranscripts } from '../record/local/event-log.js';
import { PlanStore } from '../record/store.js';
import { labelOf, NO_AGENT, Roster, type Member } from '../session/roster.js';
import type { Session } from '../session/session.js';
import { relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import type { Job } from '../workspace/job.js';
import { layoutOf } from '../workspace/own-files.js';
import { describeProjects, usualPlansOf } from '../workspace/projects.js';

const BUDGETS = [
  { option: 'maxCost', flag: '--max-cost', unit: 'dollars', inTokens: '--max-tokens' },
  { option: 'maxDailyCost', flag: '--max-daily-cost', unit: 'dollars', inTokens: '--max-daily-tokens' },
  { option: 'maxTokens', flag: '--max-tokens', unit: 'tokens', inTokens: undefined },
  { option: 'maxDailyTokens', flag: '--max-daily-tokens', unit: 'tokens', inTokens: undefined },
] as const;

/** Gives the session the agent of each role. A closed plan needs none, unless its pull request turns out to conflict. */
export function chooseAgents(session: Session, job: Job): void {
  if (!job.store.isClosed || job.settings.repair) session.roster = rosterFor(job);
  else if (job.settings.pr) session.roster = unlessRefused(() => rosterFor(job)) ?? session.roster;
}

export function rosterFor({ settings, request, roles }: Job): Roster {
  return rosterOf(settings, request, roles);
}

/** Says who will do what, and from here on keeps the run's events. */
export function announce(session: Session, job: Job): void {
  const { mode, project, settings, store, roles } = job;
  const { phases } = store.state.plan;
  const { roster } = session;
  const { agent } = roster.main;
  pruneTranscripts(job.folder, Date.now());
  pruneEvents(job.folder);
  session.listeners.push(eventLog(job.folder, session.runId));
  session.emit({
    type: 'run_start',
    runId: session.runId,
    mode: mode.name,
    plan: store.layout.plan,
    project: project?.name,
    agent: agent.name,
    roles: [...roles],
    phasesDone: phases.filter(({ done }) => done).length,
    phasesTotal: phases.length,
    // Nx runs loops side by side only where the option is set.
    parallel: settings.worktree && (settings.concurrency > 1 || job.origins.worktree?.source !== 'default'),
  });
  if (roster.byRole.size + roster.fallbacks.length > 0) session.say('info', `Agents: ${describeRoster(roster)}.`);
  job.warnings.forEach(session.warn);
  if (agent !== NO_AGENT) keyWarnings(job, roster).forEach(session.warn);
  if (session.isCi && job.plan !== undefined && !settings.push && agent !== NO_AGENT)
    session.warn('This is CI and --push is off, so the work will stay on the runner.');
  warnOfOpenLibraries(session, job);
}

/** A project's `.env` is written for the product, yet Nx hands it to the loop, and agents prefer a key to a login. */
export function keyWarnings({ home, graph, request: { env } }: Job, { agents }: Roster): string[] {
  const project = graph?.get(env.NX_TASK_TARGET_PROJECT ?? '');
  if (!project) return [];
  const file = (name: string): string => posix.join(project.root, name);
  return projectVariables(home, env, project).flatMap((name) => {
    const agent = agents.find((each) => isModelKey(name, each.name));
    if (!agent) return [];
    return (
      `Nx loaded ${name} from ${file('.env')}, so ${agent.name} gets it, and that key may be billed in place of your subscription. ` +
      `To withhold it, commit the line "${name}=" in ${file(`.env.${env.NX_TASK_TARGET_TARGET}`)}.`
    );
  });
}

/** The agents that the options name for these roles, or for all. Each must be there now, and not only once it is needed. */
export function rosterOf(settings: Settings, given: { env: Env; agent?: Agent }, roles?: ReadonlySet<Role>): Roster {
  const named = [...new Map(settings.roleAgent.map(readRoleAgent))].filter(([role]) => roles?.has(role) ?? true);
  const main: Member = { agent: given.agent ?? chooseAgent(settings, given.env) };
  const members = new Map([[labelOf(main), main]]);
  const memberFor = (label: string, flag: string): Member => {
    const [name, model] = splitOnce(label, ':');
    const known = [...members.values()].find(({ agent }) => agent.name === name)?.agent;
    const member = members.get(label) ?? { agent: known ?? otherAgent(name, flag, given.env), model };
    if (model === '') throw new UsageError(`${flag} names no model after "${name}:".`, 'Give AGENT or AGENT:MODEL.');
    members.set(label, member);
    return member;
  };

  const byRole = new Map(named.map(([role, label]) => [role, memberFor(label, '--role-agent')]));
  const fallbacks = settings.fallbackAgent.map((label) => memberFor(label, '--fallback-agent'));
  const roster = new Roster(main, byRole, fallbacks);
  for (const agent of roster.agents) refuseBlindBudgets(settings, agent);
  return roster;
}

/** `claude; reviewer: codex; fallback: gemini`. */
export function describeRoster({ main, byRole, fallbacks }: Roster): string {
  const parts = [labelOf(main), ...[...byRole].map(([role, member]) => `${role}: ${labelOf(member)}`)];
  if (fallbacks.length > 0) parts.push(`fallback: ${fallbacks.map(labelOf).join(', then ')}`);
  return parts.join('; ');
}

function readRoleAgent(text: string): [Role, string] {
  const [name, label] = splitOnce(text, '=');
  const role = ROLES.find((each) => each === name);
  if (role && label) return [role, label];
  throw new UsageError(
    `--role-agent cannot be "${text}".`,
    `Give ROLE=AGENT or ROLE=AGENT:MODEL, where ROLE is one of ${ROLES.join(', ')}.`,
  );
}

/** `--agent-arg` is for the main agent alone: no two programs take the same flags. */
function otherAgent(name: string, flag: string, env: Env): Agent {
  const program = PROGRAMS.find((each) => each.name === name);
  const known = PROGRAMS.map((each) => each.name).join(', ');
  if (!program) throw new UsageError(`${flag} knows no agent "${name}".`, `Use one of ${known}.`);
  const agent = agentOnPath(program, env, []);
  if (!agent)
    throw new RalphError(`${flag} names ${name}, which is not on PATH.`, `${program.install} Or leave it out.`);
  return agent;
}

function refuseBlindBudgets(settings: Settings, { name, reports }: Agent): void {
  const blind = BUDGETS.find(({ option, unit }) => settings[option] > 0 && !reports?.[unit]);
  if (!blind) return;
  const instead = (reports?.tokens && blind.inTokens) || '--max-iterations or --timeout';
  throw new UsageError(`${blind.flag} could never fire: ${name} reports no ${blind.unit}.`, `Use ${instead} instead.`);
}

/** A model's own name may hold the separator too. */
function splitOnce(text: string, separator: string): [string, string | undefined] {
  const [first = '', ...rest] = text.split(separator);
  return [first.trim(), rest.length > 0 ? rest.join(separator).trim() : undefined];
}

/** Under `nx run-many`, work on a project may have to be done again once the plans of its libraries have changed them. */
function warnOfOpenLibraries(session: Session, job: Job): void {
  const { graph, project, home, request, store, workspace } = job;
  if (!graph || !project || job.plan === undefined || store.isClosed) return;
  if (listOf(project.targets[request.target]?.dependsOn).includes(`^${request.target}`)) return;

  const used = new Set(project.dependencies);
  for (const name of used) for (const next of graph.get(name)?.dependencies ?? []) used.add(next);
  const libraries = [...used].flatMap((name) => (name === project.name ? [] : (graph.get(name) ?? [])));
  const told = libraries.map(({ name, root, targets }) => {
    return { name, root: resolve(home, root), plan: targets[request.target]?.options?.plan };
  });
  const isOpen = (file: string): boolean => {
    const layout = layoutOf(workspace.root, relativePath(workspace.root, file));
    return unlessRefused(() => !new PlanStore(workspace.root, layout).isClosed) ?? false;
  };
  const open = describeProjects(home, told, request.target)
    .filter((library) => usualPlansOf(library).some((file) => file !== job.plan && existsSync(file) && isOpen(file)))
    .map(({ name }) => name);
  if (open.length === 0) return;
  session.warn(
    `${project.name} uses ${listSome(open.sort())}, whose ${open.length === 1 ? 'plan is' : 'plans are'} still open. ` +
      'To have Nx run the plans of libraries first, set "ordered": true in the plugin\'s options in nx.json.',
  );
}
