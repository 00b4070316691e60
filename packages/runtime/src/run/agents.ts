import type { Agent } from '../agents/agent.js';
import { chooseAgent } from '../agents/choose.js';
import { UsageError } from '../errors.js';
import { isCi } from '../session/ci.js';
import { NO_AGENT, type Session } from '../session/session.js';
import { eventLog } from '../state/local/event-log.js';
import { isClosed } from '../state/progress.js';
import type { Job } from '../workspace/job.js';

/** Gives the session the agent of each role. A closed plan needs none. */
export function chooseAgents(session: Session, job: Job): void {
  const { plan, progress } = job.store.state;
  if (isClosed(progress, plan) && !job.settings.repair) return;
  const agent = agentOf(job);
  session.agentFor = () => agent;
}

export function agentOf({ settings, request }: Job): Agent {
  const agent = request.agent ?? chooseAgent(settings, request.env);
  const { tokens = false, dollars = false } = agent.reports ?? {};
  if (settings.maxCost > 0 && !dollars) {
    const instead = tokens ? '--max-tokens' : '--max-iterations or --timeout';
    throw new UsageError(`--max-cost could never fire: ${agent.name} reports no dollars.`, `Use ${instead} instead.`);
  }
  if (settings.maxTokens > 0 && !tokens) {
    throw new UsageError(
      `--max-tokens could never fire: ${agent.name} reports no tokens.`,
      'Use --max-iterations or --timeout instead.',
    );
  }
  return agent;
}

/** Says who will do what, and from here on keeps the run's events. */
export function announce(session: Session, job: Job): void {
  const { mode, project, settings, store, roles } = job;
  const { phases } = store.state.plan;
  const agent = session.agentFor('coder');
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
    parallel: settings.worktree,
  });
  job.warnings.forEach(session.warn);
  if (isCi(session.env) && job.plan !== undefined && !settings.push && agent !== NO_AGENT)
    session.warn('This is CI and --push is off, so the work will stay on the runner.');
}
