import { any, spell, wordsOf, type Masked } from './masked.js';

const DECLARED = any(
  /(?:^|; (?=export))(?:(?:export|default|pub(?:\(\w+\))?|async|abstract|public|final) ){0,3}(?:function\*? ?|(?:class|const|let|var|enum|struct|record|fn|fun) |func (?:\([^)\n]*\) )?)([\w$]+)(?![\w$]| = require)/,
  /^[ \t]*(?:async )?def ([\w$]+)|^(?:[\w$]+\.){1,3}([\w$]+) = |^([A-Z][A-Z\d_]*) = /,
  // A function in an object, and a method.
  /(?:^|[{,])[ \t]*([\w$]+): (?:async )?(?:function\b|(?:\([^)\n]{0,200}\)|\w+) =>)/,
  /^[ \t]+(?!(?:if|for|while|switch|catch|function|return|else|new|try|match)\b)(?:[\w<>[\],.?]{1,40} ){0,6}([\w$]+)\([^()]{0,400}\)[^\n{;]{0,80}(?:\n[ \t]*)?\{/,
);
const EXPORTS = /\bexport (?:\{[^{}]*\}|(?:async )?\w+\*? [\w$]+)|\bexports(?:\.[\w$]+| = \{[^{}]*\})/g;
const IMPORTS = any(
  /\b(?:import|const|let|var) (?:([^;"]{1,500}?) ?(?:\bfrom |= require\())?("\d+")/,
  /^from ([\w.]+) import (\([^)]{0,500}\)|.*)|^import ([\w.]+)$/,
);
const TOOLS = /^(node:|(pytest|unittest|assert|vitest|chai|uvu|ava|tap|mocha|os|sys|re|json|math|typing)\b|@jest\/)/;

/** The functions, classes, methods and constants that a module defines. */
export function declaredIn({ code }: Masked): Set<string> {
  return new Set([...code.matchAll(DECLARED)].map(([, ...names]) => names.join('')));
}

export function exportedBy({ code }: Masked): Set<string> {
  const exports = (code.match(EXPORTS) ?? []).join(' ');
  return wordsOf(exports.replace(/\b(exports?|async|const|let|function|class|default|type|as)\b/g, ''));
}

/** What a module imports, apart from test runners and the commonest parts of the standard library. */
export function importsOf(masked: Masked): { from: string; names: string[] }[] {
  return [...masked.code.matchAll(IMPORTS)]
    .map(([, bound, specifier, module, taken, whole]) => ({
      from: module ?? whole ?? spell(masked, specifier ?? ''),
      names: [...wordsOf((bound ?? taken ?? whole ?? '').replace(/\b(as|type)\b/g, ''))],
    }))
    .filter(({ from }) => !TOOLS.test(from));
}
