import { dependentsOf, projectOf } from '../checks/nx/graph.js';
import type { Survey } from '../checks/verifier.js';
import { findVisible } from '../git/visible.js';
import { relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import { hasTestName, isTestCode } from '../workspace/kinds/files.js';

export const UNCHECKED_REMEDY =
  'Add a test target that does not watch, name one with --verify-targets, or leave the project out with --verify-exclude.';

/** What the checks leave out of the own projects, those that hold `files`, and their dependents. Each is a sentence. */
interface Unchecked {
  /** Tests that no check runs, and that nobody has asked to leave out. With these, a plan is not verified. */
  tests?: string;
  /** What the user has excluded or not named, and end-to-end tests. */
  leftOut?: string;
}

export function uncheckedIn(root: string, { graph, choice, own }: Survey, files: readonly string[] = []): Unchecked {
  if (!graph || !choice) return {};
  const centre = [...(own ?? graph.keys()), ...files.flatMap((file) => projectOf(graph, file)?.name ?? [])];
  const reached = new Set([...centre, ...dependentsOf(graph, centre)]);
  const among = (names: readonly string[]): string[] => names.filter((name) => reached.has(name)).sort();

  const excluded = among(choice.excluded).filter((name) => !own?.includes(name));
  // A project's runner may take in those that lie inside it.
  const outer = [...graph.values()].filter(({ name }) => reached.has(name) && !choice.untested.includes(name));
  const isInside = (name: string): boolean =>
    outer.some(({ root: folder }) => folder === '.' || graph.get(name)?.root.startsWith(`${folder}/`));
  const suspects = among(choice.untested).filter((name) => !excluded.includes(name) && !isInside(name));
  const paths = suspects.length > 0 ? findVisible(undefined, root, /test|spec/i) : [];
  const tests = paths.map((path) => relativePath(root, path)).filter((path) => isTestCode(path) && hasTestName(path));
  const holders = new Set(tests.map((path) => projectOf(graph, path)?.name));
  const [untested, endToEnd] = [suspects.filter((name) => holders.has(name)), among(choice.endToEnd)];
  const unnamed = among([...choice.unnamed.keys()])
    .filter((name) => !untested.includes(name))
    .flatMap((name) => choice.unnamed.get(name)?.map((target) => `${name}:${target}`) ?? []);
  const leftOut = [
    unnamed.length > 0 && `${listSome(unnamed, 20)} (not in --verify-targets)`,
    excluded.length > 0 && `${listSome(excluded, 20)} (--verify-exclude)`,
    endToEnd.length > 0 && `the end-to-end tests of ${listSome(endToEnd, 20)} (--closing-targets runs them)`,
  ].filter(Boolean);
  return {
    ...(untested.length > 0 && { tests: `No check runs the tests of ${listSome(untested, 20)}.` }),
    ...(leftOut.length > 0 && { leftOut: `Left out: ${leftOut.join('; ')}.` }),
  };
}
