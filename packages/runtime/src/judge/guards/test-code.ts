import { any, readCode, spell, type Code } from '../../checks/code.js';

/** What a file of tests holds, as far as patterns in its masked code can tell. */
export interface TestCode extends Code {
  /** Its tests, each with its title or function name, and its masked code up to the next. */
  cases: { title: string; at: number; body: string }[];
  /** Each line that asserts something which could be false. */
  assertions: string[];
  /** The same lines, masked. */
  asserting: string[];
  /** Where each marker stands in `code`. */
  skips: number[];
  onlys: number[];
}

interface Language {
  files: RegExp;
  cases: RegExp;
  skip?: RegExp;
  only?: RegExp;
}

/** A runner's function with its modifiers, as opposed to a query in `context.users.skip(1)`. */
const RUNNER =
  /(?<![\w$])(?<!(?<!\b(?:Deno|t|globalThis))\.)(?:it|test|describe|suite|context|specify)(?:\s*\.(?:concurrent|sequential|serial|parallel|shuffle|describe|failing|fails|only|skip|each|step)){0,2}\s*\./;
/** No marker takes a number, or returns something with methods. */
const NO_QUERY = /\b(?!\(\d+\)|\([\w.]*\)\s*\.(?!each))/;
const marker = (names: RegExp): RegExp => new RegExp(`${RUNNER.source}(?:${names.source})${NO_QUERY.source}`);
/** These markers are ordinary words too. */
const SHORT_MARKERS = ['skip', 'fit', 'xit', 'fdescribe', 'xtest', 'xcontext'];

// These patterns see masked code.
const LANGUAGES: readonly Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    cases:
      /(?<![\w.])(?:Deno\.|t\.)?[xf]?(?:it|test|specify)(?:\.\w+){0,3}(?:(?<=If)\((?:[^()]|\([^()]{0,80}\)){0,200}\))?\s*\(\s*(?:\{\s*name:\s*)?("\d+")/g,
    skip: any(
      marker(/skip|skipIf|runIf|fixme|ignore|fails?|failing/),
      /\b(?:it|test|describe|suite)\.todo\(\s*"\d+"\s*,\s*[^\s)]/,
      /(?<![\w.])x(?:it|test|describe|context|specify)\s*[(.]/,
      /\b(?:t|this|ctx|context|testInfo)\.(?:skip|todo)\(\s*[)"]|^[ \t]*skip\((?:"\d+")?\);?$/,
      /\b(?:it|test|describe|suite)\(\s*(?:"\d+"\s*,\s*)?\{[^{}]{0,200}?\b(?:skip|todo|ignore)\s*(?::(?!\s*false)|[,}])/,
    ),
    only: any(
      marker(/only/),
      /(?<![\w.])f(?:it|describe)(?:\.each\b|\(\s*"\d+"\s*,\s*(?:async|function|\(|\w+\s*=>))/,
      /\b(?:it|test|describe|suite)\(\s*(?:"\d+"\s*,\s*)?\{[^{}]{0,200}?\bonly\s*:(?!\s*false)/,
    ),
  },
  {
    files: /\.py$/,
    cases: any(/\bdef (test\w*)/),
    skip: any(
      /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(/,
      /@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\.skipTest\(|\braise (?:unittest\.)?SkipTest\b/,
      /\b__test__ *= *False/,
    ),
    only: any(/\bmark\.only\b/),
  },
  {
    files: /\.go$/,
    cases: any(/^func (?:\([^)\n]*\) )?((?:Test|Fuzz|Example)\w*)/),
    skip: any(/(?:\b(?:t|b|f|tb|tt)|\.T\(\))\.Skip(?:f|Now)?\((?!\d)|^\/\/go:build (?:ignore|never|skip)\b/),
  },
  {
    files: /\.rs$/,
    cases: any(/#\[(?:\w+::)?\w*test\b[^]{0,200}?\bfn (\w+)/),
    skip: any(/#\[\s*ignore\b|#\[cfg_attr\(.{0,200}?,\s*ignore\b/),
  },
  {
    files: /\.(rb|exs?|sh|bats)$/,
    cases: any(/\b(?:x?it|test|specify)[ (]("\d+")/, /\bdef (test\w*)/),
    skip: any(/^[ \t]*(?:xit|xdescribe|xcontext|skip|pending)\b(?! *=|[ (]\d|\.)/),
  },
  {
    files: /./,
    cases: /(?:@Test|\[(?:Fact|Theory|Test|TestMethod)\])[^]{0,200}?\b(?:void|fun|Task) (\w+)|\b(test[A-Z_]\w*)\(/g,
    skip: /@(?:Disabled|Ignore)\b|\[Ignore\b|\(Skip *=|\bmarkTestSkipped\(/g,
  },
];

/** Generous, since an assertion that goes unseen could have honest work refused. */
const ASSERTION = any(
  /\b_?(?:assert|expect|check|verify|ensure|must|ASSERT|EXPECT|Assert|Expect|XCTAssert)\w* ?[.(!<]|\b(?:assert|refute)\w* +(?!from\b)[^\s=,}]/,
  /\.(?:should|must|assert|expect|raises|fail|unwrap)\w*\b|\b(?:throw|raise|panic|exit(?![ (]0))\b|\b(?:t|require)\.(?!skip|Skip|[lL]og|Parallel|Run|test)\w+\(/,
  /(?<![\w.])(?:ok|is|eq|match|throws|rejects|\w{0,20}[eE]quals?)\(/,
);
const TAUTOLOGY =
  /^(?:assert(?:\.ok|True|!)?[ (](?:true|True|1)\)?|expect\((true|\d+)\)\.to\w+\(\1?\)|assert(?:\.\w*[eE]qual|Equals?|_eq!)\((true|True|\d+), ?\2\))(?![\w ]*[=<>!+*/-])/;

export function readTestCode(path: string, text: string): TestCode {
  const language = LANGUAGES.find(({ files }) => files.test(path));
  const masked = readCode(path, text);
  const { code } = masked;
  const own = SHORT_MARKERS.filter((name) => code.includes(name) && isOwnName(masked, name));
  const occurrences = (pattern: RegExp | undefined): RegExpExecArray[] =>
    [...(pattern ? code.matchAll(pattern) : [])].filter(([text]) => !own.some((name) => text.trim().startsWith(name)));

  const asserting = code.split('\n').filter(asserts);
  return {
    ...masked,
    cases: occurrences(language?.cases).map(({ index: at, 1: first, 2: second }, number, all) => ({
      at,
      title: spell(masked, first ?? second ?? ''),
      body: code.slice(at, all[number + 1]?.index),
    })),
    assertions: asserting.map((line) => spell(masked, line).replace(/[\s;]/g, '')),
    asserting,
    skips: occurrences(language?.skip).map(({ index }) => index),
    onlys: occurrences(language?.only).map(({ index }) => index),
  };
}

export function titlesIn({ cases }: TestCode): string[] {
  return cases.map(({ title }) => title);
}

/** The file defines the name, or imports it from anything but a test runner. */
function isOwnName(masked: Code, name: string): boolean {
  const defines = new RegExp(`\\b(?:function|const|let|var) ${name}\\b(?! = (?:it|test|describe)\\b)`);
  return defines.test(masked.code) || masked.imports.some(({ names }) => names.includes(name));
}

function asserts(line: string): boolean {
  if (line.search(ASSERTION) < 0 || (/^\s*(?:import|from|use) /.test(line) && !line.includes('('))) return false;
  return [...line.matchAll(ASSERTION)].some(({ index }) => !TAUTOLOGY.test(line.slice(index, index + 100)));
}
