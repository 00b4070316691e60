import { pathsOf } from '../../../git/change.js';
import type { Repo } from '../../../git/git.js';
import { hunksBetween } from '../../../git/patch.js';
import type { Proof } from '../../../proof.js';
import { groupBy } from '../../../text/group.js';
import { oneLine } from '../../../text/words.js';
import type { Iteration } from '../../../work/iteration.js';
import { isCode } from '../../../workspace/kinds/files.js';
import { isSource, type Edit } from '../edits.js';
import { experiment, type Result, type Study } from '../experiments.js';
import { testsNear } from '../reach.js';
import { tryAlone, trySwitched, unreachedAmong, type Bench, type Candidate, type Choice } from './fates.js';
import { emptyBodyMutations, hunkMutations, lineStarts, type Mutation } from './hunks.js';
import { instrument } from './javascript.js';

/** What mutants have shown. */
export interface Tried extends Pick<Proof, 'mutants' | 'unreached'> {
  /** The tests as they are, on the source as it is. */
  control?: Result;
  /** The files whose mutants all survived, where it is not known which lines ran. */
  unnoticed?: string[];
  /** The changed files that a test is known to run, or that have nothing to mutate. */
  seen?: string[];
  /** Why there is no result. */
  excuse?: string;
}

/** More would tell a tester nothing new, however quick the tests are. */
const MOST_MUTANTS = 30;
const MOST_FILES = 100;
const LONGEST_FILE = 300_000;
const OUT_OF_TIME: Tried = { excuse: 'No mutant was tried, since the tests take longer than --proof-budget allows.' };

/** The mutants of one claim, as far as they have been tried. */
interface Trial {
  spentMs: number;
  /** What the source and the check material were then. */
  source: string;
  material: string;
  choice: Choice;
  fates: Bench['fates'];
  control?: Result;
}

class Trials {
  latest?: Trial;
}

export function hasTriedMutants({ runs }: Iteration): boolean {
  return runs.own(Trials).latest !== undefined;
}

/**
 * Tries mutants of the changed lines, until `share` of the budget is spent. Where only the tests have changed since an
 * earlier trial, those that were killed stay so.
 */
export async function tryMutants(study: Study, share: number): Promise<Tried> {
  const { iteration, edits } = study;
  const { session, job } = iteration;
  const trials = iteration.runs.own(Trials);
  const earlier = trials.latest;
  const contentOf = (some: Edit[]): string => some.map(({ file }) => `${file.path} ${file.after}`).join('\n');
  const [source, material] = [contentOf(edits.filter(isSource)), contentOf(edits.filter((edit) => !isSource(edit)))];
  const began = session.clock.now() - (earlier?.spentMs ?? 0);
  const timeLeft = (): number => job.settings.proofBudget * share - (session.clock.now() - began);
  const kept = earlier?.source === source ? earlier : undefined;
  const checks = testsNear(study);
  if (job.settings.proofBudget === 0) return { excuse: 'No mutant was tried, since --proof-budget is 0.' };
  if (checks.length === 0) return { excuse: 'No mutant was tried, since no check is a test.' };
  const isSame = kept?.material === material;
  if (kept && isSame && (!isOpen(kept) || share === 0)) return summaryOf(kept);
  if (timeLeft() <= 0) return { ...(kept ? summaryOf(kept) : OUT_OF_TIME), ...(!isSame && { control: undefined }) };

  const choice = kept?.choice ?? (await chooseMutants(study.repo, edits));
  const fates = new Map([...(kept?.fates ?? [])].filter(([, fate]) => isSame || fate !== 'survived'));
  const trial: Trial = { spentMs: 0, source, material, choice, fates };
  const open = (): Candidate[] => choice.candidates.filter((candidate) => !fates.has(candidate));
  const isPlain =
    edits.every(({ material = 'test' }) => material === 'test') && choice.candidates.every(({ id }) => id);
  const related = isPlain ? edits.flatMap(({ path, file }) => (file.status === 'deleted' ? [] : path)) : undefined;
  await session.withSteps(iteration.record.iteration, async (tell) => {
    const bench = { study, checks, related, fates, timeLeft, tell };
    if (choice.instrumented.length > 0) trial.control = await trySwitched(choice.instrumented, open(), bench);
    if (open().length > 0 && timeLeft() > (trial.control?.ms ?? 0)) {
      // A test that fails anyway would seem to kill every mutant.
      trial.control ??= await experiment(study, [], 'control', checks, { limitMs: Math.max(1, timeLeft()) });
      if (trial.control.passed.length === checks.length) await tryAlone(open(), trial.control, bench);
    }
  });
  if (trial.control?.timedOut) trial.control = undefined;
  trials.latest = { ...trial, spentMs: session.clock.now() - began };
  return summaryOf(trial);
}

function isOpen({ choice, fates }: Trial): boolean {
  return fates.size < choice.candidates.length;
}

function summaryOf(trial: Trial): Tried {
  const { choice, fates, control } = trial;
  const [killed = [], survived = []] = ['killed', 'survived'].map((fate) =>
    choice.candidates.filter((candidate) => fates.get(candidate) === fate).map(({ mutant }) => mutant),
  );
  const measured = control?.reached.length ? choice.instrumented : [];
  const unreached = control ? unreachedAmong(measured, control) : [];
  const known = [...killed.map(({ file }) => file), ...measured.map(({ edit }) => edit.path)];
  const unnoticed = [...new Set(survived.map(({ file }) => file))].filter((file) => !known.includes(file));
  const seen = [...known, ...choice.barren];
  const tried = killed.length + survived.length;
  if (tried === 0) {
    const why = choice.candidates.length === 0 ? 'The changed lines have no mutant.' : 'No mutant could be run.';
    return { control, unreached, seen, ...(isOpen(trial) && !control?.failed.length ? OUT_OF_TIME : { excuse: why }) };
  }
  const survivors = survived.toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
  const of = isOpen(trial) && { of: choice.candidates.length };
  return { control, unreached, unnoticed, seen, mutants: { tried, ...of, survived: survived.length, survivors } };
}

/** Mutants of the changed lines, in such an order that any first few are spread over the files and their lines. */
async function chooseMutants(repo: Repo, edits: readonly Edit[]): Promise<Choice> {
  const barren = pathsOf(edits).filter((path) => /\.d\.[cm]?ts$/.test(path));
  const mutable = edits
    .filter((edit) => isSource(edit) && isCode(edit.path) && !barren.includes(edit.path))
    .filter(({ file, after }) => after !== '' && after.length < LONGEST_FILE && file.before !== file.after);
  const [byFile, ofEmptyBodies]: [[Edit, Mutation][][], [Edit, Mutation][][]] = [[], []];
  const instrumented: Choice['instrumented'] = [];
  for (const [key, edit] of spread(mutable).slice(0, MOST_FILES).entries()) {
    const { path, file, after } = edit;
    const starts = lineStarts(after);
    const whole = { before: { from: 0, to: 0 }, after: { from: 0, to: starts.length - 1 } };
    const hunks = file.before && file.after ? await hunksBetween(repo, file.before, file.after) : [whole];
    const script = await instrument(path, after, hunks, String(key));
    const mutations = script?.mutations ?? hunkMutations(path, edit, hunks);
    if (script?.marks.length) instrumented.push({ ...script, edit });
    else if (mutations.length === 0) barren.push(path);
    const byLine = groupBy(mutations, (mutation) => starts.findLastIndex((start) => start <= mutation.start));
    byFile.push(inTurns(spread([...byLine.values()])).map((mutation) => [edit, mutation]));
    ofEmptyBodies.push(emptyBodyMutations(path, after, hunks).map((mutation) => [edit, mutation]));
  }
  // Beside real code, an empty function is most often meant to do nothing.
  const candidates = inTurns(byFile.flat().length > 0 ? byFile : ofEmptyBodies)
    .slice(0, MOST_MUTANTS)
    .map(([edit, mutation]) => candidateOf(edit, mutation));
  return { candidates, instrumented, barren };
}

function candidateOf(edit: Edit, { start, end, replacement, id }: Mutation): Candidate {
  const { path: file, after } = edit;
  const head = after.slice(0, start);
  const [original, line] = [oneLine(after.slice(start, end), 120), head.split('\n').length];
  const mutant = { file, line, original, replacement: oneLine(replacement, 120) };
  return { edit, id, mutant, text: head + replacement + after.slice(end) };
}

/** The first of each list, then the second of each, and so on. */
function inTurns<T>(lists: readonly (readonly T[])[]): T[] {
  const longest = Math.max(0, ...lists.map(({ length }) => length));
  return Array.from({ length: longest }, (_, at) => lists.flatMap((list) => list.slice(at, at + 1))).flat();
}

/** The first, the middle one, those at the quarters, and so on. */
function spread<T>(items: readonly T[]): T[] {
  if (items.length <= 2) return [...items];
  const half = Math.ceil(items.length / 2);
  return inTurns([spread(items.slice(0, half)), spread(items.slice(half))]);
}
