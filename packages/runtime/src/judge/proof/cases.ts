import { isCode, subjectOf } from '../guards/tests.js';
import { isSource, type Edit } from './edits.js';

// These patterns decide only whether the old checks need a run of their own. In doubt, they get one.

const CASE = /^(\s*)(?:(?:await )?(?:it|test|describe|suite)(?:\.\w+)*\s*\(|(?:async )?def test|class Test|func Test)/;
const DECORATOR = /^\s*@/;
/** What can reach beyond a test of its own, in any runner. */
const REACHES_OUT = /\bexit\w*\(|\b(writeFile|rmSync|unlink|rename|copyFile)\w*\(|\.write_text\(|\bshutil\b/;
/** What can do so where tests share a file or a process. */
const MEDDLES =
  /\b(vi|jest|mock)\.(?!fn\()\w+\(|\b(setattr|patch|defineProperty|stub|autouse|pytestmark|sys\.modules)\b|(?<![\w.])(?!self\.|this\.)\w+(\.\w+|\[.*\])+\s*=(?![=>])/;
/** A Python call whose result is dropped, and not because it is to raise. It may set what a later file reads. */
const BARE_CALL = /(?<!raises\(.*\n|[(,[]\n)^[ \t]*(?:await )?(?!pytest\.)(\w+)[\w.]*\(/gm;
/** Their runners give each file a process or a sandbox of its own. */
const ISOLATED = /\bfrom ['"](vitest|node:test|@jest\/globals)['"]|require\(['"]node:test|\b(vi|jest)\.\w+\(/;
const IMPORT =
  /^import\s+([\w$\s{},*]+?)\s+from\s+['"](.+)['"];?$|^const\s+([\w$\s{},:]+?)\s*=\s*require\(['"](.+)['"]\);?$|^from ([\w.]+) import (\([^)]*\)|.*)$|^import ([\w.]+)$/gm;

interface Split {
  cases: string[];
  rest: string[];
  /** No test in the rest follows one of the cases. */
  comeLast: boolean;
}

/** Whether an edit to check material only brings new tests, and so cannot change what an old test does. */
export function onlyAddsTests({ file, path, material, before, after }: Edit): boolean {
  if (material !== 'test' && material !== 'support') return false;
  const callsImport = (text: string): boolean => {
    const { bound } = importsOf(after);
    const modules = [...bound.keys()].map((name) => name.split('.')[0]);
    return [...text.matchAll(BARE_CALL)].some(([, name]) => modules.includes(name));
  };
  const meddles = (text: string): boolean => MEDDLES.test(text) || (path.endsWith('.py') && callsImport(text));
  if (file.status === 'added') {
    if (/mock|setup|__init__/i.test(path) && material === 'support') return false;
    return !REACHES_OUT.test(after) && (ISOLATED.test(after) || !meddles(after));
  }
  if (file.status !== 'modified') return false;
  if (path.endsWith('.snap')) return entriesOf(before).every((entry) => entriesOf(after).includes(entry));
  const added = isCode(path) ? casesBeyond(before, after) : undefined;
  // A test that runs first can leave any state to those after it.
  if (!added?.comeLast) return false;
  return added.cases.every((text) => isClosed(text) && !REACHES_OUT.test(text) && !meddles(text));
}

/** Whether the tests do nothing but wait for source that has become asynchronous. They pass on the old source too. */
export function onlyAwaits(material: readonly Edit[], edits: readonly Edit[]): boolean {
  const gains = ({ before, after }: Edit, word: RegExp): boolean =>
    after.split(word).length > before.split(word).length;
  const bare = (text: string): string => text.replace(/\b(async|await)\b|,(?=\s*\))|[\s()]/g, '');
  return (
    edits.some((edit) => isSource(edit) && gains(edit, /\b(?:async|Promise)\b/)) &&
    material.every((edit) => gains(edit, /\bawait\b/) && bare(edit.before) === bare(edit.after))
  );
}

/**
 * The edits that only delete tests, each of which used something that the source no longer has. A branch has no name
 * to go by, so there the phase's `title` must ask for a removal, and the source must have done nothing but lose lines.
 * Where the source also gains a name, the code may live on under that, and nothing counts as removed.
 */
export function removalsAmong(edits: readonly Edit[], title = ''): Edit[] {
  const sources = edits.filter((edit) => isSource(edit) && isCode(edit.path));
  const gainsName = ({ before, after }: Edit): boolean => {
    const known = new Set(declaredIn(before));
    return declaredIn(after).some((name) => !known.has(name));
  };
  if (sources.some(gainsName)) return [];
  const remaining = new Set(sources.flatMap(({ after }) => after.match(/[\w$]+/g) ?? []));
  const gone = sources.flatMap(({ before }) => declaredIn(before)).filter((name) => !remaining.has(name));
  const usesGone = (text: string): boolean =>
    [...text.matchAll(/([\w$]+)(?=[(.)])|<([A-Z]\w*)/g)].some(([, call, tag]) => gone.includes(call ?? tag ?? ''));
  const isAsked =
    /^\W*(remove|delete|drop|retire)\b/i.test(title) &&
    sources.length > 0 &&
    sources.every(({ file }) => file.additions === 0);
  const deleted = sources.filter(({ file }) => file.status === 'deleted').map(({ path }) => subjectOf(path));

  return edits.filter(({ file, path, material, before, after }) => {
    if (material !== 'test') return false;
    if (file.status === 'deleted' && deleted.includes(subjectOf(path))) return true;
    const lost = file.status === 'deleted' ? split(before, () => true).cases : casesBeyond(after, before)?.cases;
    return lost !== undefined && lost.length > 0 && (isAsked || lost.every(usesGone));
  });
}

/** The tests that `larger` has and `smaller` lacks. Undefined where anything else differs, imports for those apart. */
function casesBeyond(smaller: string, larger: string): Split | undefined {
  const [small, large] = [importsOf(smaller), importsOf(larger)];
  const shadows = (name: string): boolean => small.code.includes(`${name}(`) || small.code.includes(`${name}.`);
  if ([...small.bound].some(([name, origin]) => large.bound.get(name) !== origin)) return undefined;
  if ([...large.bound.keys()].some((name) => !small.bound.has(name) && (name === '*' || shadows(name))))
    return undefined;

  const known = new Set(
    linesOf(small.code)
      .filter((line) => CASE.test(line))
      .map(titleOf),
  );
  const found = split(large.code, (header) => !known.has(titleOf(header)));
  return found.rest.join('\n') === linesOf(small.code).join('\n') ? found : undefined;
}

/** Takes out the tests that are `wanted`. A test ends where its indentation does. */
function split(code: string, wanted: (header: string) => boolean): Split {
  const lines = linesOf(code);
  const cases: string[] = [];
  const rest: string[] = [];
  let comeLast = true;
  for (let at = 0; at < lines.length;) {
    const header = lines[at] ?? '';
    const depth = CASE.exec(header)?.[1]?.length;
    if (depth === undefined || !wanted(header)) {
      if (depth !== undefined && cases.length > 0 && !header.includes('.run()')) comeLast = false;
      rest.push(header);
      at++;
      continue;
    }
    const isInside = (line = ''): boolean =>
      line.search(/\S/) > depth || (line.search(/\S/) === depth && /^\s*[)\]}]/.test(line));
    const start = at++;
    while (isInside(lines[at])) at++;
    while (DECORATOR.test(rest.at(-1) ?? '')) rest.pop();
    cases.push(lines.slice(start, at).join('\n'));
  }
  return { cases, rest, comeLast };
}

/** Each imported name with where it comes from, and the code without its imports. */
function importsOf(text: string): { bound: Map<string, string>; code: string } {
  const bound = new Map<string, string>();
  const code = text.replaceAll('\r', '').replace(IMPORT, (_, ...groups: (string | undefined)[]) => {
    const [names = '', origin] = [
      groups[0] ?? groups[2] ?? groups[5] ?? groups[6],
      groups[1] ?? groups[3] ?? groups[4],
    ];
    for (const item of names.split(/[{}(),]/).map((each) => each.trim()))
      if (item !== '') bound.set(item.split(/[\s:]+/).at(-1) ?? '', `${origin} ${item}`);
    return '';
  });
  return { bound, code };
}

/** A test that leaves a comment, a string or a bracket open swallows those after it, and one that goes on does more. */
function isClosed(text: string): boolean {
  const times = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const isEven = [/`/g, /"""/g, /'''/g].every((quote) => times(quote) % 2 === 0);
  const endsWell =
    /^\s*((async )?def|class) /.test(text) || /(\);?|^\})$/m.test(text.slice(text.lastIndexOf('\n') + 1));
  return isEven && endsWell && times(/[({[]/g) === times(/[)}\]]/g) && times(/\/\*/g) === times(/\*\//g);
}

function declaredIn(code: string): string[] {
  const declarations =
    /\b(?:function\*?|class|def|func|fn) +(?:\([^)\n]*\) )?([\w$]+)|^(?:export )?(?:const|let|enum) +([\w$]+)|^(?:module\.)?exports\.([\w$]+)|^ +(?:\w+ )*(?!if|for|while|switch|catch)([\w$]+)\(.*\{$/gm;
  return [...code.matchAll(declarations)].map((match) => match.slice(1).join(''));
}

function titleOf(header: string): string {
  return (/^\s*(?:async )?((?:def|class|func) \w+)/.exec(header)?.[1] ?? header).trim();
}

function linesOf(code: string): string[] {
  return code
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');
}

function entriesOf(snapshots: string): string[] {
  return snapshots.split(/^(?=exports\[)/m).map((entry) => entry.trim());
}
