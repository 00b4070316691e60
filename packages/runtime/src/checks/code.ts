/** The one reader of code. Babel parses JavaScript and TypeScript. For other languages, patterns have to do. */
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import type * as Babel from '@babel/parser';
import type { Node } from '@babel/types';

export interface Code {
  /** Its comments are gone, and its strings read `"7"`: an index into `strings`. */
  code: string;
  strings: readonly string[];
  /** Without test runners and the commonest parts of the standard library. */
  imports: { from: string; names: string[] }[];
  exported: string[];
  /** The functions and methods of a script, each with the number of its parameters. */
  arities: ReadonlyMap<string, number>;
}

/** A comment or a string. */
type Token = [start: number, end: number, isComment: boolean];

export const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'gm');

// A comment or a string that is left open ends with its line or the file, which keeps the scan linear.
const SLASHES = /(\/\/(?!go:build).*|\/\*[^]*?(?:\*\/|(?![^])))/;
const DOUBLE = /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?/;
const SINGLE = /'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?/;
const CHARACTER = /'(?:\\.|[^\\\n])'/;
const TEMPLATE = /`[^`\\]*(?:\\[^][^`\\]*)*`?/;
const REGEX_LITERAL = /(?<=[(,=:] ?)\/(?![*/])(?:\\.|[^\\\n/]){1,200}\//;

/** The comments of each language, as the only group, and its strings. The first row is for what Babel cannot parse. */
const TOKENS: readonly [files: RegExp, tokens: RegExp][] = [
  [/\.([cm]?[jt]sx?|vue|svelte|astro)$/, any(SLASHES, DOUBLE, SINGLE, TEMPLATE, REGEX_LITERAL)],
  [/\.py$/, any(/(#.*)/, /"""[^]*?(?:"""|(?![^]))/, /'''[^]*?(?:'''|(?![^]))/, DOUBLE, SINGLE)],
  [/\.rs$/, any(SLASHES, /\br#+"[^]*?(?:"#+|(?![^]))/, /"[^"\\]*(?:\\[^][^"\\]*)*"?/, CHARACTER)],
  [/\.(rb|exs?|sh|bats)$/, any(/(?<!\S)(#.*)/, DOUBLE, SINGLE)],
  [/\.go$/, any(SLASHES, DOUBLE, CHARACTER, /`[^`]*`?/)],
];
const OTHER = any(SLASHES, DOUBLE, CHARACTER);

const DECLARED = any(
  /(?:^|; (?=export))(?:(?:export|default|pub(?:\(\w+\))?|async|abstract|public|final) ){0,3}(?:function\*? ?|(?:class|const|let|var|enum|struct|record|fn|fun) |func (?:\([^)\n]*\) )?)([\w$]+)(?![\w$]| = require)/,
  /^[ \t]*(?:async )?def ([\w$]+)|^(?:[\w$]+\.){1,3}([\w$]+) = |^([A-Z][A-Z\d_]*) = /,
  // A function in an object, and a method.
  /(?:^|[{,])[ \t]*([\w$]+): (?:async )?(?:function\b|(?:\([^)\n]{0,200}\)|\w+) =>)/,
  /^[ \t]+(?!(?:if|for|while|switch|catch|function|return|else|new|try|match)\b)(?:[\w<>[\],.?]{1,40} ){0,6}([\w$]+)\([^()]{0,400}\)[^\n{;]{0,80}(?:\n[ \t]*)?\{/,
);
/** As Python and Kotlin write it, and as a component does, or a script that Babel cannot parse. */
const IMPORT = any(
  /^[ \t]*(?:from ([\w.]+) )?import (\([^)]{0,500}\)|\*(?! as )|[\w., ]+$)/,
  /(?:\b(?:import|const|let|var) ([\w$\s{},:*]{1,500})(?:= )?)?\b(?:from|require|import)[ (]"(\d+)"/,
);
/** The parts of a node that hold its names. */
const NAMING = /^(declarations?|specifiers|propert(y|ies)|id|key|local|imported|exported|object)$/;
const DIALECTS: readonly Babel.ParserPlugin[][] = [
  ['typescript', 'decorators-legacy'],
  ['typescript', 'decorators'],
  ['flow', 'decorators-legacy'],
];
/** A longer script is generated or bundled, and would take a second to parse. */
const LONGEST_PARSED = 300_000;
const TOOLS = /^(node:|(pytest|unittest|assert|vitest|chai|uvu|ava|tap|mocha|os|sys|re|json|math|typing)\b|@jest\/)/;

/** With `upTo`, the masked code ends at that offset of the text. */
export function readCode(path: string, text: string, upTo = text.length): Code {
  const nodes = nodesIn(path, text);
  const strings: string[] = [];
  let [code, at] = ['', 0];
  for (const [start, end, isComment] of nodes ? tokensAmong(nodes) : tokensIn(path, text)) {
    if (start < at || start >= upTo) continue;
    code += text.slice(at, start) + (isComment ? '' : `"${strings.push(text.slice(start + 1, end - 1)) - 1}"`);
    at = end;
  }
  code += text.slice(at, upTo);
  const imports = (nodes?.flatMap(importIn) ?? importsIn(code, strings)).filter(({ from }) => !TOOLS.test(from));
  return {
    code,
    strings,
    imports,
    exported: nodes?.flatMap(exportsIn) ?? [],
    arities: new Map(nodes?.flatMap(arityIn)),
  };
}

function tokensIn(path: string, text: string): Token[] {
  const matches = [...text.matchAll(TOKENS.find(([files]) => files.test(path))?.[1] ?? OTHER)];
  return matches.map(({ 0: all, 1: comment, index }) => [index, index + all.length, comment !== undefined]);
}

function tokensAmong(nodes: readonly Node[]): Token[] {
  return nodes
    .filter(({ type }) => /^Comment|^(String|Template|RegExp|Directive)Literal$/.test(type))
    .map(({ start, end, type }): Token => [start ?? 0, end ?? 0, type.startsWith('Comment')])
    .sort(([one], [other]) => one - other);
}

function importsIn(code: string, strings: readonly string[]): Code['imports'] {
  return [...code.matchAll(IMPORT)].flatMap(([, from, list = '', bound = '', string]) => {
    if (string) return { from: strings[Number(string)] ?? '', names: [...wordsOf(bound)] };
    const items = list.split(',').map((item) => item.trim().split(' as '));
    return items.map((names) => ({ from: from ?? names[0] ?? '', names: [...wordsOf(names.join())] }));
  });
}

/** Every node and comment of a script. Undefined for another language, or where it does not parse. */
export function nodesIn(path: string, text: string): Node[] | undefined {
  if (!/\.[cm]?[jt]sx?$/.test(path) || text === '' || text.length > LONGEST_PARSED) return undefined;
  const { parse } = createRequire(import.meta.url)('@babel/parser') as typeof Babel;
  const jsx = path.endsWith('ts') ? [] : (['jsx'] as const);
  for (const dialect of DIALECTS) {
    const plugins: Babel.ParserPlugin[] = [...dialect, ...jsx, 'decoratorAutoAccessors', 'exportDefaultFrom'];
    try {
      const nodes: Node[] = [parse(text, { plugins, sourceType: 'module', errorRecovery: true, attachComment: false })];
      for (const node of nodes) for (const child of Object.values(node).flat()) if (child?.type) nodes.push(child);
      return nodes;
    } catch {
      // The next dialect may fit.
    }
  }
  return undefined;
}

function importIn(node: Node): Code['imports'] {
  if ('source' in node && node.source?.type === 'StringLiteral')
    return [{ from: node.source.value, names: namesIn(node) }];
  if (node.type === 'TSImportEqualsDeclaration' && node.moduleReference.type === 'TSExternalModuleReference')
    return [{ from: node.moduleReference.expression.value, names: namesIn(node) }];
  let call = node.type === 'VariableDeclarator' ? node.init : node;
  while (call !== node && call?.type === 'MemberExpression') call = call.object;
  if (call?.type !== 'CallExpression' || call.arguments[0]?.type !== 'StringLiteral') return [];
  const loads = call.callee.type === 'Import' || (call.callee.type === 'Identifier' && call.callee.name === 'require');
  return loads ? [{ from: call.arguments[0].value, names: namesIn(node) }] : [];
}

function exportsIn(node: Node): string[] {
  if (node.type !== 'AssignmentExpression') return node.type.startsWith('Export') ? namesIn(node) : [];
  const target = namesIn(node.left);
  if (target.at(-1) === 'exports') return node.right.type === 'ObjectExpression' ? namesIn(node.right) : [];
  return target.at(-2) === 'exports' ? target.slice(-1) : [];
}

function arityIn(node: Node): [name: string, count: number][] {
  const [named, it] = 'left' in node ? [node.left, node.right] : [node, 'init' in node ? node.init : node];
  return it && 'params' in it ? [[namesIn(named).at(-1) ?? '', it.params.length]] : [];
}

/** The names that a declaration, a specifier, an object or a member has. */
function namesIn(node: Node): string[] {
  if (node.type === 'Identifier') return [node.name];
  return Object.entries(node).flatMap(([key, inner]) =>
    NAMING.test(key) ? [inner ?? []].flat().flatMap(namesIn) : [],
  );
}

/** The functions, classes, methods and constants that a module defines. */
export function declaredIn({ code }: Code): string[] {
  return [...code.matchAll(DECLARED)].map(([, ...names]) => names.join(''));
}

/** Every way in which the file behind an import may be spelled. A Python module is looked for in all `folders`. */
export function filesBehind({ from, names }: Code['imports'][number], importer: string, folders: string[]): string[] {
  const stem = posix.join(importer, '..', from.replace(/\.[cm]?[jt]sx?$/, ''), '.');
  const endings = ['js', 'ts', 'mjs', 'cjs', 'mts', 'cts', 'jsx', 'tsx'].flatMap((it) => [`.${it}`, `/index.${it}`]);
  if (!importer.endsWith('.py')) return from.startsWith('.') ? ['', ...endings].map((ending) => stem + ending) : [];
  const modules = [from, ...names.map((name) => `${from}.${name}`)];
  return modules.flatMap((name) => folders.map((folder) => posix.join(folder, `${name.replaceAll('.', '/')}.py`)));
}

/** A part of masked code with its strings put back, without their quotes. */
export function spell({ strings }: Code, part: string): string {
  return part.replace(/"(\d+)"/g, (_, index) => strings[Number(index)] ?? '');
}

export function wordsOf(part: string): Set<string> {
  return new Set(part.match(/[A-Za-z_$][\w$]*/g));
}

/** The strings, numbers and truth values in a part of masked code, each as often as it stands there. */
export function valuesOf(masked: Code, part: string): string[] {
  const values = part.match(/"\d+"|(?<![\w.])\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null)\b/g) ?? [];
  return values.map((value) => spell(masked, value));
}
