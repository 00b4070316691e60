import { posix } from 'node:path';
import type { Masked } from './platform-skips.js';

const DECLARED = [
  /(?:^|; (?=export))(?:(?:export|default|pub(?:\(\w+\))?|async|abstract) ){0,3}(?:function\*? ?|class |const |let |var |enum |struct |fn |func (?:\([^)\n]*\) )?)([\w$]+)(?![\w$]| = require)/gm,
  /^[ \t]*(?:async )?def ([\w$]+)/gm,
  /^(?:module\.)?exports\.([\w$]+) =/gm,
  // A method, or a function in an object.
  /(?:^|[{,])[ \t]*([\w$]+): (?:async )?(?:function\b|(?:\([^)\n]{0,200}\)|\w+) =>)/gm,
  /^[ \t]+(?:(?:public|static|async|pub|fn|[A-Z][\w<>]{0,40}|void|int|boolean) ){0,4}(?!(?:if|for|while|switch|catch|function)\b)([\w$]+)\([^)\n]{0,200}\)[^\n{;]{0,80} \{/gm,
];
const IMPORTS = [
  /\b(?:import|const|let|var) ([^;"]{1,500}?) ?(?:\bfrom |= require\()"(\d+)"/g,
  /^from ([\w.]+) import (\([^)]{0,500}\)|.*)|^import ([\w.]+)$/gm,
] as const;
const TOOLS = /^(node:|(pytest|unittest|assert|vitest|chai|uvu|ava|tap|mocha|os|sys|re|json|math|typing)\b|@jest\/)/;

/** The functions, classes, methods and constants that a module defines. */
export function declaredIn({ code }: Masked): Set<string> {
  return new Set(DECLARED.flatMap((pattern) => [...code.matchAll(pattern)].map(([, name = '']) => name)));
}

/** What a module imports, apart from test runners and the commonest parts of the standard library. */
export function importsOf({ code, strings }: Masked): { from: string; names: string[] }[] {
  const [javascript, python] = IMPORTS;
  return [
    ...[...code.matchAll(javascript)].map(([, names = '', index]) => [strings[Number(index)], names]),
    ...[...code.matchAll(python)].map(([, from, names, whole]) => [from ?? whole, names ?? whole]),
  ]
    .map(([from = '', names = '']) => ({ from, names: [...wordsOf(names.replace(/\b(as|type)\b/g, ''))] }))
    .filter(({ from }) => !TOOLS.test(from));
}

/** The files that an import may name, from the repository's root. */
export function filesBehind(importer: string, from: string): string[] {
  const folder = posix.dirname(importer);
  if (importer.endsWith('.py')) {
    const file = `${from.replace(/^\./, '').replace(/^\./, '^').replaceAll('.', '/').replace('^', '../')}.py`;
    return [folder, posix.dirname(folder), '.'].map((each) => posix.join(each, file));
  }
  const stem = posix.join(folder, from.replace(/\.[cm]?[jt]sx?$/, ''));
  const endings = ['.js', '.ts', '.mjs', '.cjs', '.mts', '.jsx', '.tsx', '/index.js', '/index.ts'];
  return from.startsWith('.') ? endings.map((ending) => stem + ending) : [];
}

export function wordsOf(code: string): Set<string> {
  return new Set(code.match(/[A-Za-z_$][\w$]*/g));
}

/** The strings, numbers and truth values in a part of masked code, each as often as it stands there. */
export function literalsOf(part: string, strings: readonly string[]): string[] {
  const found = part.matchAll(/"(\d+)"|(?<![\w.])\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null)\b/g);
  return [...found].map(([whole, index]) => (index === undefined ? whole : `"${strings[Number(index)]}`));
}
