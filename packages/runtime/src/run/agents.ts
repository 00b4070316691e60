import { posix } from 'node:path';
import { isModelKey } from '../agents/choose.js';
import { isCi } from '../session/ci.js';
import { NO_AGENT, type Roster } from '../session/roster.js';
import type { Session } from '../session/session.js';
import { eventLog } from '../record/local/event-log.js';
import { pruneEvents, pruneTranscripts } from '../record/local/prune.js';
import { isClosed } from '../record/progress.js';
import { projectVariables } from '../checks/nx/environment.js';
import type { Job } from '../workspace/job.js';
import { unlessRefused } from '../errors.js';
import { describeRoster, rosterOf } from './roster.js';

/** Gives the session the agent of each role. A closed plan needs none, unless its pull request turns out to conflict. */
export function chooseAgents(session: Session, job: Job): void {
  const { plan, progress } = job.store.state;
  if (!isClosed(progress, plan) || job.settings.repair) session.roster = rosterFor(job);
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
  session.listen(eventLog(job.folder, session.runId));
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
  if (isCi(session.env) && job.plan !== undefined && !settings.push && agent !== NO_AGENT)
    session.warn('This is CI and --push is off, so the work will stay on the runner.');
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
