import { oneLine } from '../../text/words.js';

/**
 * How a check failed, as far as its output tells.
 * - `assertion`: a test compared, and found a difference.
 * - `error`: a test ran, and something threw.
 * - `loading`: a module or a file could not be loaded, so its tests never ran.
 * - `static`: a linter, a compiler or a threshold objected.
 * - `empty`: the runner found no test.
 */
export type FailureKind = 'assertion' | 'error' | 'loading' | 'static' | 'empty';

const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'm');

// Runners quote the test's code, so each pattern names what only a failure prints.
const ASSERTION = any(
  /\bAssertion(Failed)?Error\b|\bERR_ASSERTION\b|\bComparisonFailure\b|\bTestingLibraryElementError\b/,
  /^[ \t]*(Error: )?expect(\((received|element|locator|page|(jest|vi)\.fn\(\)|spy|\w+)\)\.|\.(assertions|hasAssertions)\()[^;\n]*$/,
  /Snapshot .* mismatched|Error: promise (resolved|rejected) |Error: expected number of assertions/,
  /^E\s+(assert |Failed: )|\bassertion\b.* failed|^[ \t]*expected: .*\n\s*got: |\bAssert\.\w+\(\) Failure/,
  // uvu, tape and AVA name the comparison, and not the error's class.
  / {2}\((==|(not\.?)?(\w*[eE]qual|is|ok|(doesNot)?[mM]atch|throws|rejects|snapshot))\)$|^[ \t]*operator: |Difference \(- actual/,
);
/** A test without a library throws its own error. */
const THROWN_BY_TEST =
  /^[^\w\n]*Error: .*\n\W{0,40}at .*([._]test|[._]spec|[\\/](tests?|check|verify)\b)[^\\/\n]*:\d+/m;
/** The test's own stand-in is incomplete, whatever an assertion makes of that. */
const LACKS_METHOD = any(
  /\bis not a (function|constructor)\b|export is defined on the .* mock/,
  /(?<!'NoneType' object) has no attribute '/,
);
const LOADING = any(
  /ERR_MODULE_NOT_FOUND|MODULE_NOT_FOUND|ERR_PACKAGE_|Cannot find (module|package)|does not provide an export named/,
  /Test suite failed to run|Failed Suites|Failed to (load url|resolve (import|entry))|^Could not find '|\bSyntaxError: (?!.*JSON)/,
  /\b(ModuleNotFound|Import|Indentation)Error\b|errors? during collection|file or directory not found/,
  /\[(build|setup) failed\]|could not compile|COMPILATION ERROR|\bLoadError\b|^\S*sh: .*not found$|Missing script/,
  /^\S*(sh|: line \d+|: \d+): .*(No such file( or directory)?$|[Cc]an't open )|: can't open file '/,
);
const STATIC = any(
  /\berror TS\d+|✖ \d+ problems?|^Found \d+ errors?|Code style issues|^\S+:\d+:\d+: [A-Z]+\d+ /,
  /coverage threshold|Coverage for .* threshold|Required test coverage/,
);
const EMPTY = /No tests? (files )?found|no tests ran|^[= ]*\d+ deselected in /im;
const CRASH = any(
  /\b\w*(Error|Exception)(:| \[)|^[^\w\n]*at .*:\d+|^Traceback|^panic:|panicked at|Segmentation fault|It was ended by/,
  /ERR_TEST_FAILURE|^[ \t]*● |^[ \t]*Test Files |short test summary|failing tests:|\btimed out\b/,
);

/** The title of a test that passed may hold any of those words. */
const PASSING = /^[ \t]*(ok \d+|# Subtest:|[✔✓√]|PASS(ED)? ).*/gm;

/** `isTest` says whether the check may be a test at all. One that fails with no sign of a crash has given a verdict. */
export function failureKind(printed: string, { isTest }: { isTest: boolean }): FailureKind {
  if (!isTest) return 'static';
  const output = printed.replace(PASSING, '');
  if (ASSERTION.test(output) || THROWN_BY_TEST.test(output)) return LACKS_METHOD.test(output) ? 'error' : 'assertion';
  if (LOADING.test(output)) return 'loading';
  if (EMPTY.test(output)) return 'empty';
  if (STATIC.test(output)) return 'static';
  return CRASH.test(output) ? 'error' : 'assertion';
}

const TELLING = any(
  /^[ \t]*(not ok \d+|✖ (?!failing tests)|● |FAIL(ED)? |--- FAIL|E {3})/,
  /^[^\w\n]*(\w*(Error|Exception)(:| \[)|(expected|actual|Expected|Received)\b[\w ]{0,20}: *[^\s|])/,
  /^[ \t]*error: '|\berror TS\d+|^[ \t]*\d+:\d+\s+error /,
);
const MOST_LINES = 8;

/** The few lines that name the failed tests, and say what they expected. */
export function failureLines(output: string): string[] {
  const lines = output.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('It exited with code'));
  const telling = lines.filter((line) => TELLING.test(line));
  const shown = (telling.length > 0 ? telling : lines.slice(-3)).map((line) =>
    oneLine(line.replace(/ \([\d.]+ ?ms\)$/, ''), 160),
  );
  return [...new Set(shown)].slice(0, MOST_LINES);
}

/** The output from its first failure on. */
export function fromFirstFailure(output: string): string {
  return output.slice(Math.max(0, output.search(TELLING)));
}
