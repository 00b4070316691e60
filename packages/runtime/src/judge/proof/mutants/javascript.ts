import type { Instrumenter } from '@stryker-mutator/instrumenter';
import { ACTIVE_MUTANT, CLAIMED } from '../../../checks/runners/preload.js';
import { REPORTS } from '../../../checks/runners/reports.js';
import type { Hunk } from '../../../git/hunks.js';
import { lineStarts, type Mutation } from './mutation.js';

const never = (): boolean => false;
const SILENT = {
  ...{ trace: never, debug: never, info: never, warn: never, error: never, fatal: never },
  ...{ isTraceEnabled: never, isDebugEnabled: never, isInfoEnabled: never },
  ...{ isWarnEnabled: never, isErrorEnabled: never, isFatalEnabled: never },
} satisfies ConstructorParameters<typeof Instrumenter>[0];

const COMPONENT = /\.(vue|svelte)$/;

export function isJavaScript(path: string): boolean {
  return /\.[cm]?[jt]sx?$/.test(path) || COMPONENT.test(path);
}

export interface Instrumented {
  /** Of the changed lines. */
  mutations: Mutation[];
  /** The file with all of its mutants in it, each behind a switch. */
  text?: string;
  /** The places in or around the changed lines that say when they run. */
  marks: string[];
}

/** Stryker's mutations. None where the file does not parse. `key` tells this file's ids from another's. */
export async function instrument(
  path: string,
  text: string,
  hunks: readonly Hunk[],
  key: number,
): Promise<Instrumented> {
  const { Instrumenter } = await import('@stryker-mutator/instrumenter');
  const isComponent = COMPONENT.test(path);
  const content = isComponent ? scriptsOf(text) : text;
  // Stryker's parser for JavaScript would load the project's Babel configuration into this process. That for TSX loads none.
  const name = /\.[cm]?ts$/.test(path) ? 'source.ts' : 'source.tsx';
  const { mutants, files } = await new Instrumenter(SILENT)
    .instrument([{ name, content, mutate: true }], { plugins: null, excludedMutations: [], ignorers: [] })
    .catch(() => ({ mutants: [], files: [] }));

  // Babel counts these as line breaks too.
  const starts = [0, ...[...text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((match) => match.index + match[0].length)];
  const offsetOf = ({ line, column }: { line: number; column: number }): number => (starts[line] ?? 0) + column;
  const all = mutants.map(({ id, location, replacement, mutatorName: kind }) => ({
    ...{ id: `${key}.${id}`, start: offsetOf(location.start), end: offsetOf(location.end) },
    ...{ replacement, kind },
  }));
  const lines = lineStarts(text);
  const spans = hunks.map(({ after }) => ({ from: lines[after.from] ?? 0, to: lines[after.to] ?? text.length }));
  const within = all.filter(({ start, end }) => spans.some(({ from, to }) => from <= start && end <= to));
  const around = spans.flatMap(
    ({ from, to }) =>
      all.findLast(({ kind, start, end }) => kind === 'BlockStatement' && start < from && to < end) ?? [],
  );
  const mutations = within
    // Tests need not pin the words of a message.
    .filter(({ kind, start, end }) => kind !== 'StringLiteral' || !/\p{L}[:,]? [\p{L}$]/u.test(text.slice(start, end)))
    // Without its exports a module fails any test that imports it, whatever that asserts.
    .filter(
      ({ start }) => !/(module\.exports\s*=|export default)\s*$/.test(text.slice(Math.max(0, start - 40), start)),
    );
  const marks = [...within, ...around].map(({ id }) => id);
  if (isComponent || !files[0]) return { mutations: mutations.map(({ id, ...mutation }) => mutation), marks: [] };
  return { mutations, marks, text: withSwitches(files[0].content, key) };
}

/** All but the scripts becomes blank, so that every offset stays. */
function scriptsOf(text: string): string {
  const parts = text.split(/(?<=<script\b[^>]{0,200}>)([^]*?)(?=<\/script>)/);
  return parts.map((part, at) => (at % 2 === 1 ? part : part.replace(/./g, ' '))).join('');
}

/**
 * Stryker's own switches report to its runners. These write to a file, from any runner, once for each place.
 * `!` before an id says that the mutant itself has run.
 */
function withSwitches(code: string, key: number): string {
  const [note, reach, isOn] = ['note', 'reach', 'isOn'].map((name) => `${name}_mutant_${key}`);
  const switches = `
function ${note}(id) {
  if (${note}[id]) return true;
  try {
    const { env, getBuiltinModule } = globalThis.process;
    const jest = globalThis[Symbol.for('$$jest-matchers-object')];
    const file = globalThis.__vitest_worker__?.filepath ?? jest?.state?.testPath ?? env.${CLAIMED};
    const line = JSON.stringify({ task: env.NX_TASK_TARGET_PROJECT + ':' + env.NX_TASK_TARGET_TARGET, reached: id, file });
    getBuiltinModule('fs').appendFileSync(env.${REPORTS} + '/reached.jsonl', line + '\\n');
  } catch {}
  return (${note}[id] = true);
}
function ${reach}(...ids) {
  if (!${isOn}.id) for (const id of ids) ${note}('${key}.' + id);
}
function ${isOn}(id) {
  if (${isOn}.id === undefined) ${isOn}.id = globalThis.process?.env?.${ACTIVE_MUTANT} ?? '';
  return ${isOn}.id === '${key}.' + id && ${note}('!' + ${isOn}.id);
}
`;
  const body = code.replaceAll('stryCov_9fa48("', `${reach}("`).replaceAll('stryMutAct_9fa48("', `${isOn}("`);
  return body.replace(/^(#!.*\n)?/, '$1// @ts-nocheck\n') + switches;
}
