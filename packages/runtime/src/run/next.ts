import type { Outcome } from '../events.js';
import { planHome } from '../plan/find.js';
import { ralphCommand } from '../workspace/program.js';
import { relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { nxCommand } from '../verify/nx/program.js';
import type { Job } from '../workspace/job.js';

const RESUMABLE: readonly Outcome[] = ['max-phases', 'max-iterations', 'budget', 'timeout', 'cancelled', 'blocked'];

/** The command that a user would type after a run that ended so. */
export function nextCommand(job: Job, outcome: Outcome): string | undefined {
  const { plan, project, home, settings, origins } = job;
  const { cwd } = job.workspace;
  const ralph = ralphCommand(cwd);
  if (plan === undefined) {
    const canResume = settings.checkpointFile !== undefined && ['paused', ...RESUMABLE].includes(outcome);
    return canResume ? `${ralph} resume --checkpoint-file ${shellWord(settings.checkpointFile ?? '')}` : undefined;
  }

  const path = relativePath(cwd, plan);
  const named = planHome(path) === '.' ? '' : ` --plan ${shellWord(path)}`;
  const nxRun = (name: string): string | undefined =>
    project?.targets[name] && origins.plan?.source !== 'flag'
      ? `${nxCommand(home)} run ${shellWord(`${project.name}:${name}`)}`
      : undefined;
  if (outcome === 'paused' || outcome === 'max-failures') return `${ralph} resume${named}`;
  if (outcome === 'done') return nxRun('ralph-report') ?? `${ralph} report`;
  if (outcome === 'stalled' || outcome === 'agent-error') return `${ralph} log${named}`;
  return RESUMABLE.includes(outcome) ? (nxRun(job.request.target) ?? `${ralph} run${named}`) : undefined;
}
