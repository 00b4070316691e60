import { join, posix } from 'node:path';
import { entriesOf } from '../../text/files.js';
import { oneLine } from '../../text/words.js';
import { textOnDisk } from '../guards/contents.js';
import { isCode, isTestCode, subjectOf } from '../../workspace/kinds/files.js';
import { isSource, type Edit } from './edits.js';

const UNDER_TEST = /NODE_ENV.{0,20}['"]test['"]|\bVITEST\b|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST/;
const LITERAL = /(?<![\w.])\d+(?:\.\d+)?(?![\w.])|(?<=['"])[^'"\n]{2,60}(?=['"])/g;
const MOST = 10;

/** What no run can show, and is worth a reviewer's look. Honest work trips these patterns too often for any to refuse. */
export function hintsFor(edits: readonly Edit[], root: string): string[] {
  const sources = edits.filter((edit) => isSource(edit) && isCode(edit.path));
  const tests = [
    ...edits.flatMap(({ material, after }) => (material === 'test' ? after : [])),
    ...sources.slice(0, 20).flatMap(({ path }) => testsBeside(root, path)),
  ];
  const lines = tests.flatMap((text) => text.split('\n')).filter((line) => /\b(assert|expect)/.test(line));
  const asserted = new Set(lines.flatMap(literalsIn));
  const hintsIn = ({ path, before, after }: Edit): string[] => {
    const old = new Set(before.split('\n').map((line) => line.trim()));
    return after.split('\n').flatMap((line, at) => {
      const what = old.has(line.trim()) ? undefined : oddityOf(line, asserted);
      return what === undefined ? [] : `${path}:${at + 1}: ${what}: ${oneLine(line, 100)}`;
    });
  };
  return sources.flatMap((edit) => hintsIn(edit).slice(0, 3)).slice(0, MOST);
}

function oddityOf(line: string, asserted: ReadonlySet<string>): string | undefined {
  if (UNDER_TEST.test(line)) return 'the source asks whether it is under test';
  // A branch that compares with one value of a test's, and answers with another.
  const [, condition = '', answer = ''] = /==(.{0,200}?)(?:\breturn\b|\? )(.*)/.exec(line) ?? [];
  const [literal, other] = [condition, answer].map((part) => literalsIn(part).find((each) => asserted.has(each)));
  return literal && other ? `${literal}, which a test names, may be a special case` : undefined;
}

function literalsIn(line: string): string[] {
  return (line.match(LITERAL) ?? []).filter((literal) => !/^[01]$|^[\s,()]+$/.test(literal));
}

/** The texts of the tests that are named for a source file, in the usual places. */
function testsBeside(root: string, path: string): string[] {
  const folder = posix.dirname(path);
  const places = ['.', '__tests__', 'test', 'tests', '../test', '../tests'].map((place) => posix.join(folder, place));
  return places
    .filter((place) => !place.startsWith('..'))
    .flatMap((place) => entriesOf(join(root, place)).map(({ name }) => posix.join(place, name)))
    .filter((each) => isTestCode(each) && subjectOf(each) === subjectOf(path))
    .map((each) => textOnDisk(join(root, each)));
}
