import type { NamedCheck } from '../../../checks/verifier.js';
import { kindAmong, type Experiments, type Result, type Run } from '../experiments.js';
import type { Candidate, Choice } from './choose.js';

/** One that does not load or compile has met no test, and is `void`. */
type Fate = 'killed' | 'survived' | 'void';
export type Fates = Map<Candidate, Fate>;

interface Bench {
  experiments: Experiments;
  checks: readonly NamedCheck[];
  fates: Fates;
  timeLeft(): number;
}

/** A mutant with the tests that reach it. Without `files`, it is not known which of a check's tests do. */
interface Job {
  id: string;
  checks: NamedCheck[];
  files?: string[];
}

/** A mutant has hung once it takes this much longer than the tests without it. */
const PATIENCE = { factor: 3, ms: 2000 };

/** Writes each mutant into a clean tree, and runs all the tests. `control` is their run without one. */
export async function tryAlone(candidates: readonly Candidate[], control: Result, bench: Bench): Promise<void> {
  const { experiments, checks, fates, timeLeft } = bench;
  for (const candidate of candidates) {
    if (timeLeft() <= control.ms) return;
    const { edit, text } = candidate;
    const { limitMs, isFair } = limitOf(control, bench);
    const result = await experiments.run('mutant', [{ edit, version: { text } }], checks, { limitMs });
    if (!result.timedOut || isFair) fates.set(candidate, fateOfChecks(result));
  }
}

/**
 * Builds and runs the instrumented source once, which shows the tests that reach each mutant, and then switches the
 * mutants on in turn. Returns that first run, or nothing where instrumented code fails or cannot report.
 */
export async function trySwitched(
  files: Choice['instrumented'],
  open: Candidate[],
  bench: Bench,
): Promise<Result | undefined> {
  const { experiments, checks, fates, timeLeft } = bench;
  const variant = files.map(({ edit, text }) => ({ edit, version: { text } }));
  const ids = open.flatMap(({ id }) => id ?? []);
  const { found, ...control } = await experiments.within(variant, [checks, ids], async (run) => {
    const first = await run('control', checks, { limitMs: Math.max(1, timeLeft()) });
    const works = first.passed.length === checks.length && first.reached.length > 0;
    return { ...first, found: works ? await switchEach(ids, first, run, bench) : undefined };
  });
  for (const candidate of open) {
    const fate = found?.get(candidate.id ?? '');
    if (fate) fates.set(candidate, fate);
  }
  return found && control;
}

async function switchEach(ids: string[], control: Result, run: Run, bench: Bench): Promise<Map<string, Fate>> {
  const tested = new Set(control.tests.flatMap(({ file }) => file || []));
  const jobOf = (id: string, reached = control.reached.filter((place) => place.id === id)): Job => ({
    id,
    checks: bench.checks.filter(({ name }) => reached.some(({ check }) => check === name)),
    files: reached.every(({ file }) => tested.has(file)) ? [...new Set(reached.map(({ file }) => file))] : undefined,
  });
  const jobs = ids.map((id) => jobOf(id));
  const unreached = jobs.flatMap(({ id, checks }) => (checks.length === 0 ? [[id, 'survived'] as const] : []));
  const found = await inTurn(
    jobs.filter(({ checks }) => checks.length > 0),
    control,
    run,
    bench,
  );

  // The same must pass with no mutant. One may have damaged the tree for all after it, or a runner may not bear a rerun.
  const { id, checks, files } = jobOf(
    'none',
    control.reached.filter((place) => found.get(place.id) === 'killed'),
  );
  if (checks.length > 0 && found.size > 1) {
    const terms = {
      mutant: id,
      only: files,
      next: files && [{ id, files }],
      limitMs: limitOf(control, bench).patience,
    };
    const { passed, tests } = await run('control', checks, terms);
    if (passed.length < checks.length || tests.some(({ status }) => status === 'failed')) found.clear();
  }
  return new Map([...found, ...unreached]);
}

/** Each run tries the first that is left. A runner that stays warm goes on with the others, as far as it gets. */
async function inTurn(jobs: readonly Job[], control: Result, run: Run, bench: Bench): Promise<Map<string, Fate>> {
  const found = new Map<string, Fate>();
  for (const { id, checks, files } of jobs) {
    if (found.has(id) || bench.timeLeft() <= 0) continue;
    const next = jobs.flatMap((job) =>
      job.id !== id && !found.has(job.id) && job.files && job.checks.length === 1 && job.checks[0] === checks[0]
        ? { id: job.id, files: job.files }
        : [],
    );
    const { limitMs, isFair } = limitOf(control, bench);
    const result = await run('mutant', checks, {
      mutant: id,
      only: files,
      next: checks.length > 1 ? [] : next,
      limitMs,
    });
    for (const job of [{ id, files }, ...next]) {
      const fate = fateOfTests(result, job);
      if (fate) found.set(job.id, fate);
    }
    const hasGoneOn = result.tests.some(({ mutant }) => mutant !== undefined && mutant !== id);
    // The check may fail for what no single test reports.
    if (result.timedOut ? isFair && !found.has(id) : !hasGoneOn || !found.has(id)) found.set(id, fateOfChecks(result));
  }
  return found;
}

function limitOf({ ms }: Result, { timeLeft }: Bench): { patience: number; limitMs: number; isFair: boolean } {
  const patience = ms * PATIENCE.factor + PATIENCE.ms;
  return { patience, limitMs: Math.max(1, Math.min(patience, timeLeft())), isFair: patience <= timeLeft() };
}

function fateOfChecks({ timedOut, failed, notRun }: Result): Fate {
  if (timedOut || failed.some(({ kind }) => kind !== 'loading')) return 'killed';
  return failed.length + notRun.length === 0 ? 'survived' : 'void';
}

/** Undefined unless the mutant has run, and a test has failed or all of its files have reported. */
function fateOfTests(result: Result, { id, files }: Omit<Job, 'checks'>): Fate | undefined {
  if (!result.reached.some((place) => place.id === `!${id}`)) return undefined;
  const tests = result.tests.filter(({ mutant }) => mutant === id);
  const kind = kindAmong(tests.filter(({ status }) => status === 'failed'));
  if (kind) return kind === 'loading' ? 'void' : 'killed';
  return files?.every((file) => tests.some((test) => test.file === file)) ? 'survived' : undefined;
}
