import type { Batch } from '../../../checks/runners/runner.js';
import { kindAmong, type Result, type Run } from '../experiments.js';
import { patienceAfter, type Bench, type Fate, type Job } from './bench.js';

/** Tries many mutants in each start of the runner. It leaves open those that hang, and all that it cannot be sure of. */
export async function tryWarm(jobs: Job[], control: Result, run: Run, bench: Bench): Promise<Map<string, Fate>> {
  const found = new Map<string, Fate>();
  let open = jobs.filter(({ files }) => files);
  while (open.length > 0 && bench.timeLeft() > control.ms) {
    const some = open.slice(0, Math.max(1, bench.timeLeft() / control.ms - 2));
    const checks = bench.checks.filter((check) => some.some((job) => job.checks.includes(check)));
    const batches = batchesOf(some, control);
    const limitMs = Math.max(1, bench.timeLeft());
    bench.tell({ what: `${some.length} of ${jobs.length} in one process` });
    const result = await run('mutant', checks, { mutant: 'none', only: [], batches, limitMs });
    // A survivor takes longest, so a part of the results would flatter the tests.
    if (result.timedOut) break;
    for (const { id } of some) {
      const fate = fateOf(id, batches, result);
      if (fate) found.set(id, fate);
    }
    const fatal = result.failed.length > 0 && some.find(({ id }) => `!${id}` === result.reached.at(-1)?.id);
    open = open.filter((job) => (fatal ? job !== fatal && !found.has(job.id) : !some.includes(job)));
  }
  return found;
}

/**
 * A mutant that runs outside any test needs the whole file, and the others only its tests that reach the changed lines.
 * Each batch ends with no mutant, which shows that those tests bear being chosen and run again.
 */
function batchesOf(jobs: readonly Job[], control: Result): Batch[] {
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
    return batches.map((batch, at) => ({ ...batch, file, limitMs, ids: [...batch.ids, `none ${at} ${file}`] }));
  });
}

function fateOf(id: string, batches: readonly Batch[], { tests, reached }: Result): Fate | undefined {
  const fates = batches
    .filter(({ ids }) => ids.includes(id))
    .map(({ file, ids }) => {
      const [own = [], none = []] = [id, ids.at(-1)].map((each) =>
        tests.filter((test) => test.mutant === each && test.file === file),
      );
      const hasRun = own.length > 0 && reached.some((place) => place.id === `!${id}` && place.file === file);
      if (!hasRun || none.length === 0 || none.some(({ status }) => status === 'failed')) return undefined;
      const kind = kindAmong(own.filter(({ status }) => status === 'failed'));
      return kind ? (kind === 'loading' ? 'void' : 'killed') : 'survived';
    });
  return (
    (['killed', 'void'] as const).find((fate) => fates.includes(fate)) ??
    (fates.every(Boolean) ? 'survived' : undefined)
  );
}
