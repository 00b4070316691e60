import type { Instrumenter } from '@stryker-mutator/instrumenter';
import { ACTIVE_MUTANT, CLAIMED } from '../../../checks/runners/preload.js';
import { REPORTS } from '../../../checks/runners/reports.js';
import type { Hunk } from '../../../git/patch.js';
import { lineStarts, type Mutation } from './hunks.js';

const SILENT = new Proxy({}, { get: () => () => false }) as ConstructorParameters<typeof Instrumenter>[0];
const SCRIPTS = /(?<=<script\b(?:[^>"]|"[^"]{0,200}"){0,200}>)([^]*?)(?=<\/script>)/;
/** The compilers of Vue and Angular read their arguments, which must stay as they are written. */
const MACRO =
  /^(define(Props|Emits|Options|Model)|withDefaults|(input|model|output|(view|content)Child(ren)?)(\.required)?)$/;
const OPENS_MESSAGE = /(Error|Exception|\b(console|log|logger)\.\w+)\(\s*$/;
const OPENS_EXPORTS = /(module\.exports\s*=|export default)\s*$/;
/** An endless loop is ended once it has passed this many switches. */
const MOST_STEPS = 2e7;

export interface Instrumented {
  /** Of the changed lines. */
  mutations: Mutation[];
  /** The file with all of its mutants in it, each behind a switch. */
  text: string;
  /** The places in or around the changed lines that say when they run. */
  marks: string[];
}

type Instrumenting = Promise<Instrumented | undefined>;

/** Stryker's mutations. Undefined for another language, or where it does not parse. `key` is part of the file's ids. */
export async function instrument(path: string, text: string, hunks: Hunk[], key: string): Instrumenting {
  if (/\.[cm]?[jt]sx?$/.test(path)) return instrumentScript(text, /\.[cm]?ts$/.test(path) ? 'ts' : 'tsx', hunks, key);
  if (!/\.(vue|svelte)$/.test(path)) return undefined;
  const parts = text.split(SCRIPTS);
  const whole: Instrumented = { mutations: [], marks: [], text: '' };
  for (const [at, part] of parts.entries()) {
    // What comes before it becomes blank, so that every offset stays.
    const before = parts.slice(0, at).join('');
    const [blank, language] = [before.replace(/./g, ' '), /lang=.[jt]sx/.test(before) ? 'tsx' : 'ts'];
    const script = at % 2 === 1 ? await instrumentScript(blank + part, language, hunks, `${key}_${at}`) : undefined;
    whole.text += script ? `\n${script.text}` : part;
    whole.mutations.push(...(script?.mutations ?? []));
    whole.marks.push(...(script?.marks ?? []));
  }
  return whole;
}

async function instrumentScript(text: string, language: string, hunks: Hunk[], key: string): Instrumenting {
  const { Instrumenter } = await import('@stryker-mutator/instrumenter');
  // No comment may spare a line its mutants.
  const content = text.replace(/(?<=\/[/*]\s?)Stryker/g, 'stryker');
  // Stryker's parser for JavaScript would load the project's Babel configuration into this process. Those for TypeScript load none.
  const options = { plugins: null, excludedMutations: [], ignorers: [{ shouldIgnore: macroAround }] };
  const { mutants, files } = await new Instrumenter(SILENT)
    .instrument([{ name: `source.${language}`, content, mutate: true }], options)
    .catch(() => ({ mutants: [], files: [] }));
  if (!files[0]) return undefined;

  // Babel counts these as line breaks too.
  const starts = [0, ...[...text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((match) => match.index + match[0].length)];
  const offsetOf = ({ line, column }: { line: number; column: number }): number => (starts[line] ?? 0) + column;
  const all = mutants
    .filter(({ status }) => status !== 'Ignored')
    .map(({ id, location, replacement, mutatorName: kind }) => ({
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
  const follows = (pattern: RegExp, start: number): boolean => pattern.test(text.slice(Math.max(0, start - 40), start));
  const isMessage = ({ start, end }: Mutation): boolean =>
    follows(OPENS_MESSAGE, start) || /\p{L}[:,]? [\p{L}$]/u.test(text.slice(start, end));
  const mutations = within
    // Tests need not pin the words of a message.
    .filter((mutation) => mutation.kind !== 'StringLiteral' || !isMessage(mutation))
    // Without its exports a module fails any test that imports it, whatever that asserts.
    .filter(({ start }) => !follows(OPENS_EXPORTS, start));
  // Where nothing near the changed lines can say that it runs, anything else in their file must.
  const marks = (within.length + around.length > 0 ? [...within, ...around] : all).map(({ id }) => id);
  return { mutations, marks, text: withSwitches(files[0].content, key, new Set(marks)) };
}

function macroAround(path: object): string | undefined {
  const { parentPath } = path as { parentPath?: { type: string; get(key: string): object } };
  const callee = parentPath?.type === 'CallExpression' ? String(parentPath.get('callee')) : '';
  return MACRO.test(callee) ? callee : undefined;
}

/**
 * Stryker's own switches report to its runners. These write to a file, from any runner, once for each of the `marks` and
 * for each test. `!` before an id says that the mutant itself has run.
 */
function withSwitches(code: string, key: string, marks: ReadonlySet<string>): string {
  const [note, reach, isOn] = ['note', 'reach', 'isOn'].map((name) => `${name}_mutant_${key}`);
  const switches = `
function ${note}(id) {
  const [vitest, jest] = [globalThis.__vitest_worker__, globalThis[Symbol.for('$$jest-matchers-object')]?.state];
  const title = (vitest?.current?.type === 'test' ? vitest.current.name : jest?.currentTestName) || undefined;
  if (${note}[id] && ${note}.title === title) return true;
  try {
    const { env, getBuiltinModule } = globalThis.process;
    const reached = { id, title, file: vitest?.filepath ?? jest?.testPath ?? env.${CLAIMED} ?? '' };
    const line = JSON.stringify({ task: env.NX_TASK_TARGET_PROJECT + ':' + env.NX_TASK_TARGET_TARGET, reached });
    getBuiltinModule('fs').appendFileSync(env.${REPORTS} + '/reached.jsonl', line + '\\n');
  } catch {}
  ${note}.title = title;
  return (${note}[id] = true);
}
function ${reach}(...ids) {
  if (!${isOn}.id) for (const id of ids) ${note}(id);
}
function ${isOn}(id) {
  if (${isOn}.id === undefined) {
    const given = globalThis.process?.env?.${ACTIVE_MUTANT} ?? '';
    ${isOn}.id = given.endsWith('.mutant') ? globalThis.process.getBuiltinModule('fs').readFileSync(given, 'utf8') : given;
    ${isOn}.steps = 0;
  }
  if (${isOn}.id && ++${isOn}.steps > ${MOST_STEPS}) throw new Error('The mutant does not end');
  return ${isOn}.id === id && (${note}['!' + id] || ${note}('!' + id));
}
`;
  const body = code.replace(/stry(Cov|MutAct)_9fa48\(("[\d", ]+)\)/g, (_, kind: string, list: string) => {
    const ids = (list.match(/\d+/g) ?? []).map((id) => `${key}.${id}`).filter((id) => marks.has(id));
    return `${kind === 'Cov' ? reach : isOn}(${JSON.stringify(ids).slice(1, -1)})`;
  });
  return body.replace(/^(#!.*\n)?/, '$1// @ts-nocheck\n') + switches;
}
