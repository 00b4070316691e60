import type { Outcome } from '../events.js';
import type { Resolved } from '../options/resolve.js';
import type { Session } from '../session/session.js';
import { listSome, shellWord } from '../text/words.js';
import { nxCommand } from '../checks/nx/program.js';
import { runAim, steeringAim } from '../workspace/aim.js';
import type { Job } from '../workspace/job.js';
import { commandLine } from '../workspace/program.js';
import { givenFlags } from './command-line.js';

const RESUMABLE: readonly Outcome[] = ['max-phases', 'max-iterations', 'budget', 'timeout', 'cancelled', 'blocked'];

/** The command that a user would type, after a run that ended so, in the folder where they started it. */
export function nextCommand(session: Session, job: Job, outcome: Outcome, from = '.'): string | undefined {
  const { checkpointFile } = job.settings;
  if (job.plan === undefined) {
    const canResume = checkpointFile !== undefined && ['paused', ...RESUMABLE].includes(outcome);
    return canResume ? ralph(job, from, 'resume', '--checkpoint-file', shellWord(checkpointFile)) : undefined;
  }
  if (outcome === 'paused' || outcome === 'max-failures') return ralph(job, from, 'resume', ...steeringAim(job));
  if (outcome === 'done') return nxRun(job, 'ralph-report') ?? ralph(job, from, 'report');
  if (outcome === 'stalled' || outcome === 'agent-error') return ralph(job, from, 'log', ...steeringAim(job));
  if (!RESUMABLE.includes(outcome)) return undefined;
  return commandToRepeat(session, job, from, flagsToCarry(session, job));
}

/** The options that a command was given, for the run that it suggests. It warns of those that are left out. */
export function flagsToCarry(session: Session, given: Resolved): string[] {
  const { words, withheld } = givenFlags(given, session);
  if (withheld.length > 0)
    session.warn(`The next command lacks ${listSome(withheld)}, which may hold a secret. Add that yourself.`);
  return words;
}

/** Starts a plan's run again, with the options that it was given. */
export function commandToRepeat(
  session: Session,
  job: Job,
  from: string,
  words = givenFlags(job, session).words,
): string {
  const { project, origins, request } = job;
  // Nx keeps some flags for itself, so it gets only those that came through it.
  const suitsNx = words.length === 0 || request.env.NX_TASK_TARGET_TARGET === request.target;
  const throughNx = suitsNx ? nxRun(job, request.target) : undefined;
  if (throughNx) return [throughNx, ...words].join(' ');
  const owner = project && origins.project ? ['--project', shellWord(project.name)] : [];
  return ralph(job, from, 'run', ...owner, ...runAim(job), ...words);
}

function ralph({ workspace: { cwd } }: Job, from: string, command: string, ...words: string[]): string {
  return commandLine({ from, cwd }, command, ...words);
}

function nxRun({ project, origins, home }: Job, target: string): string | undefined {
  if (!project?.targets[target] || origins.plan?.source === 'flag') return undefined;
  return `${nxCommand(home)} run ${shellWord(`${project.name}:${target}`)}`;
}
