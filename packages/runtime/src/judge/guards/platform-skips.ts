import { valuesOf, type Masked } from './masked.js';

const NAMES: Record<string, string> = {
  win32: 'win(32|64|dows)?(_nt)?|nt|cygwin|msys',
  darwin: 'darwin|mac(_?os)?|osx|unix|posix',
  linux: 'linux|unix|posix',
};
const named = (names: string): RegExp => new RegExp(`^((is|on)_?)?(${names})$`, 'i');
const ANY_SYSTEM = named(`${Object.values(NAMES).join('|')}|(free|open|net)bsd|aix|sunos|android`);
const THIS_SYSTEM = named(NAMES[process.platform] ?? `${process.platform}|unix|posix`);
const ASKS = /\b(?:platform|os\.(?:name|type)|build\.os|GOOS|target_os)\b/;
const LONGEST_CONDITION = 300;

/**
 * Whether the skip marker at an index depends on the operating system alone, and is not aimed at
 * this one. `runIf`, `skipUnless` and the second arm of a `?:` skip where their condition fails.
 */
export function skipsByPlatform(masked: Masked, at: number): boolean {
  const { code } = masked;
  const before = code.slice(Math.max(0, at - LONGEST_CONDITION), at);
  const guard = /(?:\bif\b[^\n]*[{:)]\s*\n[^\n]*|\bif\b[^\n]*|[^\n]*\?[^\n]*)$/.exec(before)?.[0] ?? '';
  const [marker = ''] = code.slice(at, at + LONGEST_CONDITION).split(/=>|\bfunction\b|(?<![(,{|&])\n/, 1);
  const isInverse = /runIf|skipUnless/.test(marker) || /\?.*:\s*$/.test(guard);
  const variables = [...code.matchAll(/^[ \t]*(?:(?:const|let|var) )?(\w+) = (?!.*skip)(.{0,200})$/gim)];
  const values = new Map(variables.flatMap(([, name, value = '']) => (ASKS.test(value) ? [[name, value]] : [])));
  const condition = (/\}\s*$/.test(guard) ? marker : guard + marker)
    .replace(/(?<![.\w])\w+\b(?! ?[:=(]\s*[^=])/g, (name) => values.get(name) ?? name)
    // A title says nothing, and in node:test `&& "reason"` only says why.
    .replace(/(?<=[\w)]\()\s*"\d+",|&&\s*"\d+"(?=\s*[,}])/g, '');

  return condition.split(/&&|\|\||\b(?:and|or)\b/).every((operand) => {
    const words = ASKS.test(operand) ? valuesOf(masked, operand) : (operand.match(/\w+/g) ?? []);
    const isNegated = /!|\bnot\b/.test(operand);
    const isAimedHere = isNegated === isInverse && words.some((word) => THIS_SYSTEM.test(word));
    return words.some((word) => ANY_SYSTEM.test(word)) && !isAimedHere;
  });
}

/**
 * The cases that the marker at an index covers: those in the block that it heads, or else the one in which it
 * stands, or else all. A marker that only gives `it.skip` another name covers none that a pattern can find.
 */
export function casesCovered<T extends { at: number }>(code: string, at: number, cases: readonly T[]): T[] {
  const start = code.lastIndexOf('\n', at) + 1;
  const [, indent = '', line = ''] = /^([ \t]*)(.*)/.exec(code.slice(start, at + LONGEST_CONDITION)) ?? [];
  if (/^(export )?(const|let) /.test(line)) return [];

  const from = /^(@|#\[)/.test(line) ? endOf(code, start, /\b(def|class|fn|mod) /g) : at;
  const end = endOf(code, from, new RegExp(`\\n[ \\t]{0,${indent.length}}[^\\s)}\\]]`, 'g'));
  // In Rust, a case begins at an attribute that may stand above the marker.
  const inside = cases.filter((each) => each.at >= start && each.at < end);
  const around = indent !== '' || line.startsWith('#[') ? cases.filter((each) => each.at < start).slice(-1) : [];
  return [inside, around].find((found) => found.length > 0) ?? [...cases];
}

function endOf(code: string, from: number, pattern: RegExp): number {
  pattern.lastIndex = from;
  return pattern.exec(code)?.index ?? code.length;
}
