import { posix } from 'node:path';
import { pathsOf, type ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import { isTestCode } from '../../../workspace/kinds/files.js';
import { valuesOf, type Code } from '../../../checks/code.js';
import { refuse, type Contents, type Rule } from '../rule.js';
import { titlesIn, type TestCode } from '../test-code.js';
import { versionsOf } from '../test-fates.js';

const MARKERS = [
  ['skips', 'skip marker'],
  ['onlys', '"only" marker'],
] as const;
const MOST_EXCUSED = 100;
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

/** Counted over the whole change, so a skipped test may move from one file to another. */
export const skippedTests: Rule = {
  name: 'skipped-tests',
  liftable: true,
  compares: withMarkers,
  judge(facts) {
    const read = withMarkers(facts).map((file) => versionsOf(file, facts.textBefore(file), facts.textAfter(file)));
    const old = new Set(read.flatMap(({ before }) => titlesIn(before)));
    const living = new Set(read.flatMap(({ after }) => titlesIn(after)));
    const onNewTests = (test: TestCode): number =>
      test.skips
        .slice(0, MOST_EXCUSED)
        .filter((at) => skipsByPlatform(test, at) && !casesCovered(test, at).some(({ title }) => old.has(title)))
        .length;

    const counted = read.map(({ file: { path }, before, after }) => {
      const skips = after.skips.length - before.skips.length;
      // A new test may be for some platforms only. An old one under a new title is not new.
      const mayExcuse = skips > 0 && before.cases.every(({ title }) => living.has(title));
      const excused = mayExcuse ? onNewTests(after) - onNewTests(before) : 0;
      return { path, skips: skips - excused, onlys: after.onlys.length - before.onlys.length };
    });
    return MARKERS.flatMap(([kind, noun]) => {
      const more = counted.reduce((sum, file) => sum + file[kind], 0);
      const files = more > 0 ? pathsOf(counted.filter((file) => file[kind] > 0)) : [];
      return refuse(files, `The change adds ${count(more, noun)}. Every test must run, and pass.`);
    });
  },
};

/** Rust keeps unit tests in the source file. */
function withMarkers({ files, textAfter }: Omit<Contents, 'textBefore'>): ChangedFile[] {
  const isInSource = (file: ChangedFile): boolean => /#\[.{0,200}\bignore\b/.test(textAfter(file));
  const holdsTests = (path: string): boolean => isTestCode(path) || posix.basename(path) === 'conftest.py';
  return files.filter((file) => holdsTests(file.path) || (file.path.endsWith('.rs') && isInSource(file)));
}

/**
 * Whether the skip marker at an index depends on the operating system alone, and is not aimed at
 * this one. `runIf`, `skipUnless` and the second arm of a `?:` skip where their condition fails.
 */
function skipsByPlatform(masked: Code, at: number): boolean {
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
function casesCovered({ code, cases }: TestCode, at: number): TestCode['cases'] {
  const start = code.lastIndexOf('\n', at) + 1;
  const [, indent = '', line = ''] = /^([ \t]*)(.*)/.exec(code.slice(start, at + LONGEST_CONDITION)) ?? [];
  if (/^(export )?(const|let) /.test(line)) return [];

  const from = /^(@|#\[)/.test(line) ? endOf(code, start, /\b(def|class|fn|mod) /g) : at;
  const end = endOf(code, from, new RegExp(`\\n[ \\t]{0,${indent.length}}[^\\s)}\\]]`, 'g'));
  // In Rust, a case begins at an attribute that may stand above the marker.
  const inside = cases.filter((each) => each.at >= start && each.at < end);
  const around = indent !== '' || line.startsWith('#[') ? cases.filter((each) => each.at < start).slice(-1) : [];
  return [inside, around].find((found) => found.length > 0) ?? cases;
}

function endOf(code: string, from: number, pattern: RegExp): number {
  pattern.lastIndex = from;
  return pattern.exec(code)?.index ?? code.length;
}
