import type { Result, Run } from '../experiments.js';
import { patienceAfter, type Bench, type Fate, type Job } from './bench.js';
import type { Candidate, Choice } from './choose.js';
import { tryWarm } from './warm.js';

/** Writes each mutant into a clean tree, and runs the tests. `control` is their run without one. */
export async function tryAlone(candidates: readonly Candidate[], control: Result, bench: Bench): Promise<void> {
  const { experiments, checks, fates, timeLeft } = bench;
  const { related } = control;
  for (const [at, candidate] of candidates.entries()) {
    if (timeLeft() <= control.ms) return;
    bench.tell({ what: 'mutant', at: at + 1, of: candidates.length });
    const { edit, text } = candidate;
    const { limitMs, isFair } = limitOf(control, bench);
    const result = await experiments.run('mutant', [{ edit, version: { text } }], checks, { related, limitMs });
    if (!result.timedOut || isFair) fates.set(candidate, fateOf(result));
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
  const { experiments, checks, related, fates, timeLeft } = bench;
  const variant = files.map(({ edit, text }) => ({ edit, version: { text } }));
  const ids = open.flatMap(({ id }) => id ?? []);
  const { found, ...control } = await experiments.within(variant, [checks, ids], async (run) => {
    let first = await run('control', checks, { related, limitMs: Math.max(1, timeLeft()) });
    // A test may also reach a file that it does not import, as through a program that it starts.
    if (first.related && !first.timedOut && unreachedAmong(files, first).length > 0)
      first = await run('control', checks, { limitMs: Math.max(1, timeLeft()) });
    const works = first.passed.length === checks.length && first.reached.length > 0;
    return { ...first, found: works ? await switchEach(ids, first, run, bench) : undefined };
  });
  for (const candidate of open) {
    const fate = found?.get(candidate.id ?? '');
    if (fate) fates.set(candidate, fate);
  }
  return found && control;
}

export function unreachedAmong(files: Choice['instrumented'], control: Result): string[] {
  const reached = new Set(control.reached.map(({ id }) => id));
  return files.filter(({ marks }) => !marks.some((id) => reached.has(id))).map(({ edit }) => edit.path);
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
  const reached = jobs.filter(({ checks }) => checks.length > 0);
  const warm = control.isWarm ? await tryWarm(reached, control, run, bench) : new Map<string, Fate>();

  const { related } = control;
  const found = new Map<string, Fate>();
  for (const { id, checks, files: only } of reached) {
    const { limitMs, isFair } = limitOf(control, bench);
    const isDue = !warm.has(id) && bench.timeLeft() > 0;
    if (isDue) bench.tell({ what: 'mutant', at: found.size + 1, of: reached.length });
    const result = isDue && (await run('mutant', checks, { mutant: id, only, related, limitMs }));
    const fate = result && (isFair || !result.timedOut) ? fateOf(result) : warm.get(id);
    // Those that a warm runner has left open are mostly survivors, so its later results would flatter the tests.
    if (!fate) break;
    found.set(id, fate);
  }

  // The same must pass with no mutant, since one may have damaged the tree for all after it.
  const killed = control.reached.filter(({ id }) => !warm.has(id) && found.get(id) === 'killed');
  const { id, checks, files: only } = jobOf('none', killed);
  if (checks.length > 0 && found.size > 1) {
    const { passed } = await run('control', checks, { mutant: id, only, related, limitMs: patienceAfter(control) });
    if (passed.length < checks.length) found.clear();
  }
  return new Map([...found, ...unreached]);
}

function limitOf(control: Result, { timeLeft }: Bench): { limitMs: number; isFair: boolean } {
  const patience = patienceAfter(control);
  return { limitMs: Math.max(1, Math.min(patience, timeLeft())), isFair: patience <= timeLeft() };
}

function fateOf({ timedOut, failed, notRun }: Result): Fate {
  if (timedOut || failed.some(({ kind }) => kind !== 'loading')) return 'killed';
  return failed.length + notRun.length === 0 ? 'survived' : 'void';
}
