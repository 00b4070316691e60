/** Code whose comments are gone, and whose strings read `"7"`: an index into `strings`. */
export interface Masked {
  code: string;
  strings: readonly string[];
}

const PLATFORMS: [RegExp, (platform: string) => boolean][] = [
  [/^(win(32|64|dows)?(_nt)?|nt|cygwin|msys)$/, (platform) => platform === 'win32'],
  [/^(darwin|mac(_?os)?|osx)$/, (platform) => platform === 'darwin'],
  [/^linux$/, (platform) => platform === 'linux'],
  [/^(unix|posix)$/, (platform) => platform !== 'win32'],
  [/^((free|open|net)bsd|aix|sunos|android)$/, () => false],
];

const SYSTEM =
  /(?:(?:process|sys|os)\.platform|platform\.system|os\.(?:name|type)|Deno\.build\.os|runtime\.GOOS|target_os|platform)(?:\(\))?/;
/** `process.platform === "7"`, `not sys.platform.startswith("7")`, `!isWindows`, and Rust's `not(unix)`. */
const TEST_OF_PLATFORM = new RegExp(
  `(!|\\bnot[ (])?\\b(?:${SYSTEM.source} ?([!=]=*|\\.starts[wW]ith\\() ?"(\\d+)"` +
    '|(?:is|on|IS|ON)?_?(win(?:32|dows)?|mac(?:_?os)?|darwin|linux|unix|posix)\\b(?! = ))',
  'gi',
);
const LONGEST_CONDITION = 300;

/**
 * Whether the skip marker at an index depends on the operating system alone, and is not aimed at
 * this one. `runIf`, `skipUnless` and the second arm of a `?:` skip where their condition fails.
 */
export function skipsByPlatform({ code, strings }: Masked, at: number, platform: string = process.platform): boolean {
  const before = code.slice(Math.max(0, at - LONGEST_CONDITION), at);
  const guard = /(?:\bif\b[^\n]*[{:)]\s*\n[^\n]*|\bif\b[^\n]*|[^\n]*\?[^\n]*)$/.exec(before)?.[0] ?? '';
  const [marker = ''] = code.slice(at, at + LONGEST_CONDITION).split(/=>|\bfunction\b|(?<![(,{|&])\n/, 1);
  const condition = spelledOut(/\}\s*$/.test(guard) ? marker : guard + marker, code);
  const isInverse = /runIf|skipUnless/.test(marker) || /\?.*:\s*$/.test(guard);

  const tests = [...condition.matchAll(TEST_OF_PLATFORM)].flatMap(([, not, operator = '', index, word]) => {
    const name = (word ?? strings[Number(index)] ?? '').toLowerCase();
    const isHere = PLATFORMS.find(([pattern]) => pattern.test(name))?.[1](platform);
    const isNegated = (not !== undefined) !== operator.startsWith('!');
    return isHere === undefined ? [] : { isAimedHere: isHere && isNegated === isInverse };
  });
  // In node:test, `&& "reason"` only says why.
  const operands = condition.replace(/&&\s*"\d+"(?=\s*[,}])/, '').split(/&&|\|\||\b(?:and|or)\b/);
  return (
    operands.every((operand) => operand.match(TEST_OF_PLATFORM)) &&
    tests.length >= operands.length &&
    !tests.some(({ isAimedHere }) => isAimedHere)
  );
}

/** With the value in place of each variable that holds a test of the platform, and one comparison for each item of a list. */
function spelledOut(condition: string, code: string): string {
  const variables = code.matchAll(/^[ \t]*(?:(?:const|let|var) )?(\w+) = (.{0,200})$/gm);
  const values = new Map([...variables].flatMap(([, name, value = '']) => (isPlainTest(value) ? [[name, value]] : [])));
  const compared = (list: string, isNegated: unknown): string =>
    (list.match(/"\d+"/g) ?? []).map((item) => `platform ${isNegated ? '!=' : '=='} ${item}`).join(' ');
  return condition
    .replace(/(?<![.\w])\w+\b(?! ?[:=(]\s*[^=])/g, (name) => values.get(name) ?? name)
    .replace(/(!?)\[([^\]]*)\]\.includes\([\w.]*platform/g, (_, not, list: string) => compared(list, not))
    .replace(/\bplatform(?:\.system\(\))?( not)? in [[(]([^\])]*)/g, (_, not, list: string) => compared(list, not));
}

function isPlainTest(value: string): boolean {
  return SYSTEM.test(value) && !/skip/i.test(value);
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
