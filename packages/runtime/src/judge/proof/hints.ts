import { readTestCode } from '../guards/test-code.js';
import { isCode, subjectOf } from '../guards/tests.js';
import { oneLine } from '../../text/words.js';
import { changesCode, isSource, type Edit } from './edits.js';

const SUPPRESSION =
  /@ts-(ignore|nocheck|expect-error)|(eslint|oxlint|stylelint)-disable|biome-ignore|\bnoqa\b|type: *ignore|pylint: *disable|nolint|#!?\[allow\(|@SuppressWarnings|(istanbul|c8|v8) ignore|no cover|Stryker disable/;

const IN_ANY_CODE: readonly [string, RegExp][] = [
  ['a new suppression', SUPPRESSION],
  ['a new cast', /\bas (any|never|unknown as)\b|\bcast\(Any\b/],
];
const IN_SOURCE: readonly [string, RegExp][] = [
  ['a stub', /not (yet )?implemented|NotImplemented|\b(unimplemented|todo)!\(/i],
  [
    'the source asks whether it is under test',
    /NODE_ENV.*['"]test['"]|\bVITEST\b|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_CURRENT_TEST/,
  ],
];
const IN_TESTS: readonly [string, RegExp][] = [
  ['a test catches errors', /\bcatch\s*[({]|^\s*except\b|\bsuppress\(/],
  ['a test returns early', /^\s*(if .*)?\breturn;?\s*$/],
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
    .flatMap((edit) => {
      const patterns = [
        ...IN_ANY_CODE,
        ...(isSource(edit) ? IN_SOURCE : []),
        ...(tests.includes(edit) ? IN_TESTS : []),
      ];
      const found = addedLines(edit).flatMap(({ text, number }) => {
        const what =
          patterns.find(([, pattern]) => pattern.test(text))?.[0] ??
          (isSource(edit) ? specialCase(text, asserted) : mockOfUnit(text, edit));
        return what === undefined ? [] : `${edit.path}:${number}: ${what}: ${oneLine(text, 100)}`;
      });
      return [...found.slice(0, 3), ...(tests.includes(edit) ? fewerAssertions(edit) : [])];
    })
    .slice(0, MOST);
}

/** Whether the source has gained nothing but comments, one of which silences a check. */
export function onlySuppresses(edits: readonly Edit[]): boolean {
  const sources = edits.filter(isSource);
  return (
    sources.some((edit) => addedLines(edit).some(({ text }) => SUPPRESSION.test(text))) && !sources.some(changesCode)
  );
}

/** A branch on a value that a test passes in, or a bare answer that a test expects. */
function specialCase(line: string, asserted: ReadonlySet<string>): string | undefined {
  const decides = /\b(if|case|elif)\b.*(==|\bin\b|includes)|^\s*case\b|==.*\?|\breturn +['"\d][^+*/%-]*$/.test(line);
  const literal = decides ? literalsIn(line).find((each) => asserted.has(each)) : undefined;
  return literal === undefined ? undefined : `${literal}, which a test names, may be a special case`;
}

function mockOfUnit(line: string, { path }: Edit): string | undefined {
  const parts = MOCKED.exec(line)?.[1]?.toLowerCase().split(/[./]/);
  return parts?.includes(subjectOf(path)) ? 'a test mocks the module that it tests' : undefined;
}

function fewerAssertions({ path, before, after }: Edit): string[] {
  const [was, is] = [before, after].map((text) => readTestCode(path, text).assertions.length) as [number, number];
  return after !== '' && is < was ? [`${path}: ${is} assertions, where there were ${was}`] : [];
}

function literalsIn(line: string): string[] {
  return (line.match(LITERAL) ?? []).filter((literal) => !/^[01]$|^[\s,()]+$/.test(literal));
}

function addedLines({ before, after }: Edit): { text: string; number: number }[] {
  const old = new Set(before.split('\n').map((line) => line.trim()));
  return after.split('\n').flatMap((text, at) => (old.has(text.trim()) ? [] : { text, number: at + 1 }));
}
