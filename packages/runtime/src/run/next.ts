import { realpathSync } from 'node:fs';
import type { Outcome } from '../events.js';
import { planHome } from '../plan/find.js';
import type { Session } from '../session/session.js';
import { relativePath } from '../text/files.js';
import { listSome, shellWord } from '../text/words.js';
import { nxCommand } from '../verify/nx/program.js';
import type { Job } from '../workspace/job.js';
import { ralphCommand } from '../workspace/program.js';
import { givenFlags } from './command-line.js';

const RESUMABLE: readonly Outcome[] = ['max-phases', 'max-iterations', 'budget', 'timeout', 'cancelled', 'blocked'];

/** The command that a user would type, after a run that ended so, in the folder where they started it. */
export function nextCommand(session: Session, job: Job, outcome: Outcome, started = '.'): string | undefined {
  const from = realpathSync(started);
  const { checkpointFile } = job.settings;
  if (job.plan === undefined) {
    const canResume = checkpointFile !== undefined && ['paused', ...RESUMABLE].includes(outcome);
    return canResume ? ralph(job, from, 'resume', '--checkpoint-file', shellWord(checkpointFile)) : undefined;
  }
  if (outcome === 'paused' || outcome === 'max-failures') return ralph(job, from, 'resume', ...planFlag(job));
  if (outcome === 'done') return nxRun(job, 'ralph-report') ?? ralph(job, from, 'report');
  if (outcome === 'stalled' || outcome === 'agent-error') return ralph(job, from, 'log', ...planFlag(job));
  if (!RESUMABLE.includes(outcome)) return undefined;
  const { withheld } = givenFlags(job, session);
  if (withheld.length > 0)
    session.warn(`The next command lacks ${listSome(withheld)}, which may hold a secret. Add that yourself.`);
  return commandToRepeat(session, job, from);
}

/** Starts a plan's run again, with the options that it was given. */
export function commandToRepeat(session: Session, job: Job, from: string): string {
  const { words } = givenFlags(job, session);
  const { project, origins, request } = job;
  // Nx keeps some flags for itself, so it gets only those that came through it.
  const suitsNx = words.length === 0 || request.env.NX_TASK_TARGET_TARGET === request.target;
  const throughNx = suitsNx ? nxRun(job, request.target) : undefined;
  if (throughNx) return [throughNx, ...words].join(' ');
  const owner = project && origins.project ? ['--project', shellWord(project.name)] : [];
  return ralph(job, from, 'run', ...owner, ...planFlag(job), ...words);
}

function ralph({ workspace: { cwd } }: Job, from: string, command: string, ...words: string[]): string {
  const folder = relativePath(from, cwd);
  return [ralphCommand(from), command, ...(folder ? ['--working-dir', shellWord(folder)] : []), ...words].join(' ');
}

function nxRun({ project, origins, home }: Job, target: string): string | undefined {
  if (!project?.targets[target] || origins.plan?.source === 'flag') return undefined;
  return `${nxCommand(home)} run ${shellWord(`${project.name}:${target}`)}`;
}

function planFlag({ workspace, plan = '' }: Job): string[] {
  const path = relativePath(workspace.cwd, plan);
  return planHome(path) === '.' ? [] : ['--plan', shellWord(path)];
}
