import type { Batch } from '../../../checks/runners/runner.js';
import type { NamedCheck } from '../../../checks/verifier.js';
import type { Step } from '../../../events.js';
import { experiment, kindAmong, onVariant, type Result, type Run, type Study, type Variant } from '../experiments.js';
import type { Edit } from '../edits.js';
import type { Mutant } from '../../../proof.js';
import type { Instrumented } from './javascript.js';

/** One that does not load or compile has met no test, and is `void`. */
export type Fate = 'killed' | 'survived' | 'void';
type Attempt = (limitMs: number) => Promise<Result>;
type Files = Choice['instrumented'];

/** What mutants are tried with. */
export interface Bench {
  study: Study;
  checks: readonly NamedCheck[];
  /** The changed files, where only a test that imports one can be affected. */
  related?: string[];
  fates: Map<Candidate, Fate>;
  timeLeft(): number;
  tell(step: Step): void;
}

/** A mutant with the tests that reach it. Without `files`, it is not known which of a check's tests do. */
interface Job {
  id: string;
  checks: NamedCheck[];
  files?: string[];
}

/** A mutant, with the text that its file then has. */
export interface Candidate {
  edit: Edit;
  text: string;
  mutant: Mutant;
  /** Where its file could be instrumented. */
  id?: string;
}

export interface Choice {
  candidates: Candidate[];
  instrumented: (Instrumented & { edit: Edit })[];
  /** The files with nothing to mutate, such as those of types and imports. */
  barren: string[];
}

/** Writes each mutant into a clean tree, and runs the tests. `control` is their run without one. */
export async function tryAlone(candidates: readonly Candidate[], control: Result, bench: Bench): Promise<void> {
  const { study, checks, fates, timeLeft } = bench;
  const { related } = control;
  for (const [at, candidate] of candidates.entries()) {
    if (timeLeft() <= control.ms) return;
    bench.tell({ what: 'mutant', at: at + 1, of: candidates.length });
    const variant: Variant = [[candidate.edit.file, candidate]];
    const attempt: Attempt = (limitMs) => experiment(study, variant, 'mutant', checks, { related, limitMs });
    const fate = await fateOf(control, bench, attempt);
    if (fate) fates.set(candidate, fate);
  }
}

/**
 * Builds and runs the instrumented source once, which shows the tests that reach each mutant, and then switches the
 * mutants on in turn. Returns that first run, or nothing where instrumented code fails or cannot report.
 */
export async function trySwitched(files: Files, open: Candidate[], bench: Bench): Promise<Result | undefined> {
  const { study, checks, related, fates, timeLeft } = bench;
  const variant: Variant = files.map(({ edit, text }) => [edit.file, { text }]);
  const ids = open.flatMap(({ id }) => id ?? []);
  const { found, ...control } = await onVariant(study, variant, [checks, ids], async (run) => {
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

export function unreachedAmong(files: Files, control: Result): string[] {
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
    const isDue = !warm.has(id) && bench.timeLeft() > 0;
    if (isDue) bench.tell({ what: 'mutant', at: found.size + 1, of: reached.length });
    const attempt: Attempt = (limitMs) => run('mutant', checks, { mutant: id, only, related, limitMs });
    const fate = isDue ? await fateOf(control, bench, attempt) : warm.get(id);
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

/** A mutant has hung once it takes this long, where `control` is the run without one. */
function patienceAfter(control: Result): number {
  return control.ms * 3 + 2000;
}

/** Undefined where the budget ran out before the mutant could be said to hang. */
async function fateOf(control: Result, bench: Bench, attempt: Attempt): Promise<Fate | undefined> {
  const [patience, left] = [patienceAfter(control), bench.timeLeft()];
  const { timedOut, failed, notRun } = await attempt(Math.max(1, Math.min(patience, left)));
  if (timedOut && left < patience) return undefined;
  if (timedOut || failed.some(({ kind }) => kind !== 'loading')) return 'killed';
  return failed.length + notRun.length === 0 ? 'survived' : 'void';
}

/** Tries many mutants in each start of the runner. It leaves open those that hang, and all that it cannot be sure of. */
async function tryWarm(jobs: Job[], control: Result, run: Run, bench: Bench): Promise<Map<string, Fate>> {
  const found = new Map<string, Fate>();
  let open = jobs.filter(({ files }) => files);
  while (open.length > 0 && bench.timeLeft() > control.ms) {
    const limitMs = Math.max(1, bench.timeLeft());
    const checks = bench.checks.filter((check) => open.some((job) => job.checks.includes(check)));
    // The first round fits even if each mutant takes as long as a start. Of several runners, one could use up the rest.
    const rounds = doubling(open, limitMs / control.ms - 2).slice(0, checks.length > 1 ? 1 : undefined);
    const endBy = Date.now() + limitMs - control.ms;
    const batches = rounds.flatMap((some, round) => batchesOf(some, control, { round, endBy }));
    bench.tell({ what: `${rounds.flat().length} of ${jobs.length} in one process` });
    const result = await run('mutant', checks, { mutant: 'none', only: [], batches, limitMs });
    // A survivor takes longest, so a part of the results would flatter the tests.
    if (result.timedOut) break;
    const hasRun = ({ id }: Job): boolean => result.reached.some((place) => place.id === `!${id}`);
    const last = rounds.findLastIndex((round, at) => at === 0 || round.some(hasRun));
    const some = rounds.slice(0, last + 1).flat();
    for (const { id } of some) {
      const fate = warmFateOf(id, batches, result);
      if (fate) found.set(id, fate);
    }
    const fatal = result.failed.length > 0 && some.find(({ id }) => `!${id}` === result.reached.at(-1)?.id);
    open = open.filter((job) => (fatal ? job !== fatal && !found.has(job.id) : !some.includes(job)));
  }
  return found;
}

function doubling(jobs: readonly Job[], first: number): Job[][] {
  const size = Math.max(1, Math.floor(first));
  return jobs.length === 0 ? [] : [jobs.slice(0, size), ...doubling(jobs.slice(size), size * 2)];
}

/**
 * A mutant that runs outside any test needs the whole file, and the others only its tests that reach the changed lines.
 * Each batch ends with no mutant, which shows that those tests bear being chosen and run again.
 */
function batchesOf(jobs: readonly Job[], control: Result, when: Pick<Batch, 'round' | 'endBy'>): Batch[] {
  return [...new Set(jobs.flatMap(({ files = [] }) => files))].flatMap((file) => {
    const places = control.reached.filter((place) => place.file === file);
    const titles = new Set(places.flatMap(({ title }) => title?.replace(/[^\w\s]/g, '\\$&') ?? []));
    const ids = jobs.filter(({ files }) => files?.includes(file)).map(({ id }) => id);
    const outside = ids.filter((id) => places.some((place) => place.id === id && !place.title));
    const batches = [
      { ids: ids.filter((id) => !outside.includes(id)), pattern: `(${[...titles].join('|')})$` },
      { ids: outside },
    ];
    const limitMs = patienceAfter(control);
    const none = `none ${when.round} ${file}`;
    return batches.map((batch, at) => ({ ...batch, ...when, file, limitMs, ids: [...batch.ids, `${none} ${at}`] }));
  });
}

function warmFateOf(id: string, batches: readonly Batch[], { tests, reached }: Result): Fate | undefined {
  const fates = batches.flatMap(({ file, ids }) => {
    if (!ids.includes(id)) return [];
    const testsOf = (of?: string): typeof tests => tests.filter((test) => test.mutant === of && test.file === file);
    const [own, none] = [testsOf(id), testsOf(ids.at(-1))];
    const hasRun = own.length > 0 && reached.some((place) => place.id === `!${id}` && place.file === file);
    if (!hasRun || none.length === 0 || none.some(({ status }) => status === 'failed')) return undefined;
    const kind = kindAmong(own.filter(({ status }) => status === 'failed'));
    return kind ? (kind === 'loading' ? 'void' : 'killed') : 'survived';
  });
  const telling = (['killed', 'void'] as const).find((fate) => fates.includes(fate));
  return telling ?? (fates.every(Boolean) ? 'survived' : undefined);
}
