import { nxCommand } from '../checks/nx/workspace.js';
import type { Outcome } from '../events.js';
import type { Resolved } from '../options/resolve.js';
import { OPTION_SPECS, type OptionName, type OptionSpec } from '../options/specs.js';
import { readLastRun, writeLastRun } from '../record/stop.js';
import type { Session } from '../session/session.js';
import { clip, listSome, shellWord } from '../text/words.js';
import { commandLine, runAim, steeringAim } from '../workspace/program.js';
import type { Job } from '../workspace/job.js';

const RESUMABLE: readonly Outcome[] = ['max-phases', 'max-iterations', 'budget', 'timeout', 'cancelled', 'blocked'];
/** These say which plan is meant, or that nothing is to be done. */
const SPELT_ELSEWHERE: readonly OptionName[] = ['plan', 'project', 'workingDir', 'dryRun'];
/** Files set the same options for the next run. A variable may have been set for this command alone. */
const PASSING_SOURCES = ['flag', 'environment'];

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
  return commandToRepeat(job, from, flagsToCarry(session, job));
}

/** The options that a command was given, for the run that it suggests. It warns of those that are left out. */
export function flagsToCarry(session: Session, given: Resolved): string[] {
  const { words, withheld } = givenFlags(given, session);
  if (withheld.length > 0)
    session.warn(`The next command lacks ${listSome(withheld)}, which may hold a secret. Add that yourself.`);
  return words;
}

/** Starts a plan's run again, with the options that it was given. */
function commandToRepeat(job: Job, from: string, words: string[]): string {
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

/** The options that a run was given, as words for a POSIX shell. `withheld` names the flags that hold a secret. */
function givenFlags({ origins, settings }: Resolved, session: Session): { words: string[]; withheld: string[] } {
  const [words, withheld]: [string[], string[]] = [[], []];
  for (const spec of OPTION_SPECS) {
    const { given, source = '' } = origins[spec.name] ?? {};
    if (!PASSING_SOURCES.includes(source) || SPELT_ELSEWHERE.includes(spec.name)) continue;
    const own = wordsFor(spec, spec.kind === 'boolean' ? settings[spec.name] : given, session);
    if (own) words.push(...own);
    else if (source === 'flag') withheld.push(`--${spec.flag}`);
  }
  return { words, withheld };
}

function wordsFor({ name, flag, kind }: OptionSpec, given: unknown, session: Session): string[] | undefined {
  // Whoever has a webhook's address can post to it.
  if (name === 'webhook') return undefined;
  if (given === true) return [`--${flag}`];
  const items = [given].flat();
  const values = kind === 'list' ? items : kind === 'names' && items.length > 0 ? [items.join(',')] : items.slice(-1);
  const quoted = values.map((value) => quote(String(value), session));
  return quoted.includes(undefined) ? undefined : quoted.map((value) => `--${flag}=${value}`);
}

/** A secret that a variable holds is written as that variable. Nothing where another secret is left. */
function quote(value: string, session: Session): string | undefined {
  const isSecret = (text: string): boolean => session.redactor.text(text) !== text;
  if (!isSecret(value)) return shellWord(value);
  const [name, secret] =
    Object.entries(session.env).find(
      ([name, text]) => /^(?!RALPH_)[a-z_]\w*$/i.test(name) && text && isSecret(text) && value.includes(text),
    ) ?? [];
  const parts = secret === undefined ? [undefined] : value.split(secret).map((part) => part && quote(part, session));
  return parts.includes(undefined) ? undefined : parts.join(`"$${name}"`);
}

/** Says where a run's checks differ from the last one's, and keeps what `status` and the report tell of this one. */
export function remember(session: Session, job: Job): void {
  const { folder, plan, workspace } = job;
  if (plan === undefined) return;
  const checks = checksOf(session, job);
  const before = readLastRun(folder)?.checks ?? checks;
  const shown = (value = 'not set'): string => clip(value, 200);
  const changes = Object.keys({ ...before, ...checks })
    .filter((flag) => before[flag] !== checks[flag])
    .map((flag) => `--${flag} was ${shown(before[flag])}, and is now ${shown(checks[flag])}`);
  if (changes.length > 0) session.warn(`The checks differ from the last run's: ${changes.join('; ')}.`);

  const run = { command: commandToRepeat(job, workspace.root, givenFlags(job, session).words), checks };
  writeLastRun(folder, run);
  session.finishers.push(async (result) => {
    const { outcome, message } = result;
    const iteration = Math.max(job.store.state.progress.iteration, session.tally.lastNumber);
    writeLastRun(folder, { ...run, stop: { outcome, message, iteration } });
    return result;
  });
}

function checksOf({ redactor }: Session, { origins }: Job): Record<string, string> {
  const checks: Record<string, string> = {};
  for (const { name, flag, group, default: usual } of OPTION_SPECS) {
    const { given, source = 'default' } = origins[name] ?? {};
    const isSet = source !== 'default' && String(given) !== String(usual ?? '');
    if (isSet && (group === 'Verify' || name === 'roles'))
      checks[flag] = `"${redactor.text([given].flat().join(', '))}"`;
  }
  return checks;
}
