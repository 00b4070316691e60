import { any } from '../code.js';
import type { FailureKind, TestResult } from './runner.js';

const ASSERTION = any(
  /\bAssertion(Failed)?Error\b|\bComparisonFailure\b|\bTestingLibraryElementError\b|\bAssert\.\w+\(\) Failure/,
  /^[ \t]*(Error: )?expect[(.][^;\n]*$|Snapshot .* mismatched|Error: (promise re\w+ed |expected number of assertions)/,
  // RSpec, uvu, tape and AVA name the comparison, and not the error's class.
  /^[ \t]*expected: .*\n\s*got: | {2}\((==|(not\.?)?(\w*[eE]qual|is|ok|[mM]atch|throws))\)$|^[ \t]*operator: |\(- actual/,
);
const LOADING = any(
  /MODULE_NOT_FOUND|ERR_PACKAGE_|Cannot find (module|package)|\bSyntaxError: (?!.*JSON)|\b(ModuleNotFound|Import|Load)Error\b/,
  /\[(build|setup) failed\]|could not compile|COMPILATION ERROR|Compilation failed|\berror (TS|CS)\d+|Missing script/,
  /^\S*(sh|: line \d+|: \d+): .*(not found$|No such file|[Cc]an't open )|: can't open file '|^Could not find '/,
);
/** The test's own stand-in is incomplete, whatever an assertion makes of that. */
const LACKS_METHOD = /\bis not a (function|constructor)\b|export is defined on the .* mock|has no attribute '/;

export function foundNoTests(output: string): boolean {
  return /^[= ]*(No tests? (files |specs )?found|no tests ran|\d+ deselected in )/im.test(output);
}

export function kindOfTest({ file, error = '', kind }: TestResult): FailureKind {
  const [message = '', thrower = ''] = error.split(/\n\s+at /, 2);
  // A test without a library throws its own error.
  const isOwn = file !== '' && message.startsWith('Error: ') && thrower.replaceAll('\\', '/').includes(file);
  const found = kind ?? (isOwn ? 'assertion' : kindOfOutput(message));
  return found === 'unknown' || (found === 'assertion' && LACKS_METHOD.test(message)) ? 'error' : found;
}

/** It has failed for want of a module, a function or a value. */
export function lacksCode({ kind, error = '', actual }: Pick<TestResult, 'kind' | 'error' | 'actual'>): boolean {
  return kind === 'loading' || actual === 'undefined' || LACKS_METHOD.test(error);
}

/** For a check whose runner names no test. Output that is not understood is never an assertion. */
export function kindOfOutput(output: string): FailureKind {
  return output.match(LOADING) ? 'loading' : output.match(ASSERTION) ? 'assertion' : 'unknown';
}
