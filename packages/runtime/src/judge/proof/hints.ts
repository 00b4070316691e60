import { isCode, subjectOf } from '../guards/tests.js';
import { oneLine } from '../../text/words.js';
import { isSource, type Edit } from './edits.js';

const SUPPRESSION =
  /@ts-(ignore|nocheck|expect-error)|(eslint|oxlint|stylelint)-disable|biome-ignore|\bnoqa\b|type: *ignore|pylint: *disable|nolint|#!?\[allow\(|@SuppressWarnings|(istanbul|c8|v8) ignore|no cover|Stryker disable/;

const IN_SOURCE: readonly [string, RegExp][] = [
  ['a new suppression', SUPPRESSION],
  ['a stub', /not (yet )?implemented|NotImplemented|\b(unimplemented|todo)!\(/i],
  [
    'the source asks whether it is under test',
    /NODE_ENV.*['"]test['"]|\bVITEST\b|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST/,
  ],
];

const LITERAL = /(?<![\w.])\d+(?:\.\d+)?(?![\w.])|(?<=['"])[^'"\n]{2,60}(?=['"])/g;
const MOCKED = /\b(?:(?:vi|jest)\.(?:do)?[mM]ock|mock\.module|unstable_mockModule|patch|setattr)\(\s*['"]([^'"]+)/;
const MOST = 10;

/** What is worth a reviewer's look. Honest work trips these patterns too often for any of them to refuse. */
export function hintsFor(edits: readonly Edit[], neighbouringTests: readonly string[] = []): string[] {
  const code = edits.filter(({ path }) => isCode(path));
  const tests = code.filter(({ material }) => material === 'test');
  const asserted = new Set(
    [...tests.map(({ after }) => after), ...neighbouringTests].flatMap((text) =>
      text.split('\n').flatMap((line) => (/\b(assert|expect)/.test(line) ? literalsIn(line) : [])),
    ),
  );
  return code
    .flatMap((edit) =>
      addedLines(edit)
        .flatMap(({ text, number }) => {
          const what = isSource(edit)
            ? (IN_SOURCE.find(([, pattern]) => pattern.test(text))?.[0] ?? specialCase(text, asserted))
            : mockOfUnit(text, edit);
          return what === undefined ? [] : `${edit.path}:${number}: ${what}: ${oneLine(text, 100)}`;
        })
        .slice(0, 3),
    )
    .slice(0, MOST);
}

/** A branch that compares with one value of a test's, and answers with another. */
function specialCase(line: string, asserted: ReadonlySet<string>): string | undefined {
  const [, condition = '', answer = ''] = /==(.{0,200}?)(?:\breturn\b|\? )(.*)/.exec(line) ?? [];
  const [literal, other] = [condition, answer].map((part) => literalsIn(part).find((each) => asserted.has(each)));
  return literal && other ? `${literal}, which a test names, may be a special case` : undefined;
}

function mockOfUnit(line: string, { path }: Edit): string | undefined {
  const parts = MOCKED.exec(line)?.[1]?.toLowerCase().split(/[./]/);
  return parts?.includes(subjectOf(path)) ? 'a test mocks the module that it tests' : undefined;
}

function literalsIn(line: string): string[] {
  return (line.match(LITERAL) ?? []).filter((literal) => !/^[01]$|^[\s,()]+$/.test(literal));
}

function addedLines({ before, after }: Edit): { text: string; number: number }[] {
  const old = new Set(before.split('\n').map((line) => line.trim()));
  return after.split('\n').flatMap((text, at) => (old.has(text.trim()) ? [] : { text, number: at + 1 }));
}
