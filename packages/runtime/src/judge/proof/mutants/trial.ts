import type { Proof } from '../../../proof.js';
import { dependentsOf, projectOf } from '../../../checks/nx/graph.js';
import type { NamedCheck } from '../../../checks/verifier.js';
import type { Iteration } from '../../../work/iteration.js';
import { isSource, type Edit } from '../edits.js';
import { mayTest } from '../reach.js';
import type { Study } from '../study.js';
import { chooseMutants, type Candidate } from './choose.js';

/** The mutants of one claim, as far as they have been tried. */
interface Trial {
  spentMs: number;
  /** What the source and the check material were then. */
  source: string;
  material: string;
  killed: number;
  survivors: Candidate[];
}

export interface Terms {
  /** The part of the budget that may have been spent when this is over. */
  share: number;
  /** Nobody reads the survivors: all that matters is whether any mutant is killed. */
  untilFirstKill?: boolean;
}

/** A mutant has hung once it takes this much longer than any run before it. */
const PATIENCE = { factor: 3, ms: 2000 };

const trials = new WeakMap<Iteration, Trial>();

export function hasTriedMutants(iteration: Iteration): boolean {
  return trials.has(iteration);
}

/** Tries mutants of the changed lines. Where only the tests have changed since, it tries the survivors again. */
export async function tryMutants(iteration: Iteration, study: Study, terms: Terms): Promise<Proof['mutants']> {
  const { session, job } = iteration;
  const earlier = trials.get(iteration);
  const [source, material] = [true, false].map((wanted) =>
    contentOf(study.edits.filter((edit) => isSource(edit) === wanted)),
  ) as [string, string];
  const began = session.clock.now();
  const timeLeft = (): number =>
    job.settings.proofBudget * terms.share - (earlier?.spentMs ?? 0) - (session.clock.now() - began);
  const isSameSource = earlier?.source === source;
  if (timeLeft() <= 0 || (isSameSource && earlier.material === material) || !study.checks.some(mayTest))
    return summaryOf(earlier);

  const candidates = isSameSource ? earlier.survivors : await chooseMutants(study.repo, study.edits);
  const trial: Trial = { spentMs: 0, source, material, killed: isSameSource ? earlier.killed : 0, survivors: [] };
  for (const candidate of candidates) {
    const isOver = timeLeft() <= study.experiments.slowestMs || (terms.untilFirstKill && trial.killed > 0);
    const fate = isOver ? 'unknown' : await fateOf(candidate, study, timeLeft());
    if (fate === 'killed') trial.killed++;
    else if (fate === 'survived' || isSameSource) trial.survivors.push(candidate);
  }
  const kept = earlier && !summaryOf(trial) ? earlier : trial;
  trials.set(iteration, { ...kept, spentMs: (earlier?.spentMs ?? 0) + session.clock.now() - began });
  return summaryOf(kept);
}

async function fateOf(
  { edit, text }: Candidate,
  study: Study,
  timeLeft: number,
): Promise<'killed' | 'survived' | 'unknown'> {
  const { experiments } = study;
  const patience = experiments.slowestMs > 0 ? experiments.slowestMs * PATIENCE.factor + PATIENCE.ms : timeLeft / 2;
  const limit = Math.max(1, Math.min(patience, timeLeft));
  const { passed, failed, notRun, timedOut } = await experiments.run(
    'mutant',
    [{ edit, version: { text } }],
    testsOf(edit, study),
    limit,
  );
  if (timedOut) return patience <= timeLeft ? 'killed' : 'unknown';
  // One that does not compile has met no test.
  if (failed.some(({ kind }) => kind === 'assertion' || kind === 'error')) return 'killed';
  return passed.length > 0 && failed.length + notRun.length === 0 ? 'survived' : 'unknown';
}

/** Those of the file's project, and of projects whose tests changed with it. Failing those, of the projects that use it. */
function testsOf({ path }: Edit, { checks, edits, graph = new Map() }: Study): NamedCheck[] {
  const tests = checks.filter(mayTest);
  const owner = projectOf(graph, path)?.name;
  const tested = edits.flatMap((edit) => (edit.material === 'test' ? (projectOf(graph, edit.path)?.name ?? []) : []));
  const near = tests.filter(({ project }) => project === undefined || project === owner || tested.includes(project));
  if (near.length > 0 || owner === undefined) return near;
  const users = dependentsOf(graph, [owner]).filter((name) => graph.get(name)?.dependencies.includes(owner));
  return tests.filter(({ project = '' }) => users.includes(project));
}

function summaryOf(trial: Trial | undefined): Proof['mutants'] {
  if (!trial || trial.killed + trial.survivors.length === 0) return undefined;
  const { killed, survivors } = trial;
  const named = survivors.map(({ mutant }) => mutant);
  named.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  return { tried: killed + survivors.length, survived: survivors.length, survivors: named };
}

function contentOf(edits: readonly Edit[]): string {
  return edits.map(({ file }) => `${file.path} ${file.after}`).join('\n');
}
