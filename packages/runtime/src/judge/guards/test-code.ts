import { posix } from 'node:path';
import { importsOf } from './names.js';
import { casesCovered, skipsByPlatform, type Masked } from './platform-skips.js';

/** What a file of tests holds, as far as patterns can tell without a parser for each language. */
export interface TestCode extends Masked {
  /** The titles or function names of its tests. */
  cases: string[];
  /** The masked code of each, up to the next. */
  bodies: string[];
  /** Each line that asserts something which could be false. */
  assertions: string[];
  /** The same lines, masked. */
  assertingCode: string;
  /** It asserts at the top level, as a test without a runner does. */
  isScript: boolean;
  skips: number;
  /** Those of the skips that depend on the operating system alone, each as the titles that it covers. */
  platformSkips: string[][];
  onlys: number;
}

interface Language {
  files: RegExp;
  comment: RegExp;
  /** An unclosed one ends with its line or the file, which keeps the scan linear. */
  string: RegExp;
  cases: RegExp;
  skip?: RegExp;
  only?: RegExp;
}

const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'gm');

const SLASHES = /\/\/(?!go:build).*|\/\*[^]*?(?:\*\/|(?![^]))/;
const DOUBLE = /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?/;
const SINGLE = /'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?/;
const CHARACTER = /'(?:\\.|[^\\\n])'/;
const TEMPLATE = /`[^`\\]*(?:\\[^][^`\\]*)*`?/;
const REGEX_LITERAL = /(?<=[(,=:] ?)\/(?![*/])(?:\\.|[^\\\n/]){1,200}\//;

/** A runner's function with its modifiers, as opposed to a query in `context.users.skip(1)`. */
const RUNNER =
  /(?<![\w$])(?<!(?<!\b(?:Deno|t|globalThis))\.)(?:it|test|describe|suite|context|specify)(?:\s*\.(?:concurrent|sequential|serial|parallel|shuffle|describe|failing|fails|only|skip|each|step)){0,2}\s*\./;
/** No marker takes a number, or returns something with methods. */
const NO_QUERY = /\b(?!\(\d+\)|\([\w.]*\)\s*\.(?!each))/;
const marker = (names: RegExp): RegExp => new RegExp(`${RUNNER.source}(?:${names.source})${NO_QUERY.source}`);
/** Jasmine's short markers, which are ordinary words too. */
const SHORT_MARKERS = ['fit', 'xit', 'fdescribe', 'xtest', 'xcontext'];

// The patterns below see code whose comments are gone, and whose strings read `"7"`: an index into a list.
const LANGUAGES: readonly Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    comment: SLASHES,
    string: any(DOUBLE, SINGLE, TEMPLATE, REGEX_LITERAL),
    cases: any(
      /(?<![\w.])(?:Deno\.|t\.)?[xf]?(?:it|test|specify)(?:\.\w+){0,3}(?:(?<=If)\((?:[^()]|\([^()]{0,80}\)){0,200}\))?\s*\(\s*(?:\{\s*name:\s*)?("\d+")/,
    ),
    skip: any(
      marker(/skip|skipIf|runIf|fixme|ignore|fails?|failing/),
      /\b(?:it|test|describe|suite)\.todo\(\s*"\d+"\s*,\s*[^\s)]/,
      /(?<![\w.])x(?:it|test|describe|context|specify)\s*[(.]/,
      /\b(?:t|this|ctx|testInfo)\.(?:skip|todo)\(\s*[)"]/,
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
    comment: /#.*/,
    string: any(/"""[^]*?(?:"""|(?![^]))/, /'''[^]*?(?:'''|(?![^]))/, DOUBLE, SINGLE),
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
    comment: SLASHES,
    string: any(DOUBLE, CHARACTER, /`[^`]*`?/),
    cases: any(/^func (?:\([^)\n]*\) )?((?:Test|Fuzz|Example)\w*)/),
    skip: any(/(?:\b(?:t|b|f|tb|tt)|\.T\(\))\.Skip(?:f|Now)?\((?!\d)|^\/\/go:build (?:ignore|never|skip)\b/),
  },
  {
    files: /\.rs$/,
    comment: SLASHES,
    string: any(/\br#+"[^]*?(?:"#+|(?![^]))/, /"[^"\\]*(?:\\[^][^"\\]*)*"?/, CHARACTER),
    cases: any(/#\[(?:\w+::)?\w*test\b[^]{0,200}?\bfn (\w+)/),
    skip: any(/#\[\s*ignore\b|#\[cfg_attr\(.{0,200}?,\s*ignore\b/),
  },
  {
    files: /\.(rb|exs?|sh|bats)$/,
    comment: /(?<!\S)#.*/,
    string: any(DOUBLE, SINGLE),
    cases: any(/\b(?:x?it|test|specify)[ (]("\d+")/, /\bdef (test\w*)/),
    skip: any(/^[ \t]*(?:xit|xdescribe|xcontext|skip|pending)\b(?! *=|[ (]\d|\.)/),
  },
];

const OTHER: Omit<Language, 'files'> = {
  comment: SLASHES,
  string: any(DOUBLE, CHARACTER),
  cases: any(
    /(?:@Test|\[(?:Fact|Theory|Test|TestMethod)\])[^]{0,200}?\b(?:void|fun|Task) (\w+)/,
    /\b(test[A-Z_]\w*)\(/,
  ),
  skip: any(/@(?:Disabled|Ignore)\b|\[Ignore\b|\(Skip *=|\bmarkTestSkipped\(/),
};

/** Generous, since an assertion that goes unseen could have honest work refused. */
const ASSERTION = any(
  /\b_?(?:assert|expect|check|verify|ensure|must|ASSERT|EXPECT|Assert|Expect|XCTAssert)\w* ?[.(!<]|\b(?:assert|refute)\w* +(?!from\b)[^\s=,}]/,
  /\.(?:should|must|assert|expect|raises|fail|unwrap)\w*\b|\b(?:throw|raise|panic|exit(?![ (]0))\b|\b(?:t|require)\.(?!skip|Skip|[lL]og|Parallel|Run|test)\w+\(/,
  /(?<![\w.])(?:ok|is|eq|match|throws|rejects|\w{0,20}[eE]quals?)\(/,
);
const TAUTOLOGY =
  /^(?:assert(?:\.ok|True|!)?[ (](?:true|True|1)\)?|expect\((true|\d+)\)\.to\w+\(\1?\)|assert(?:\.\w*[eE]qual|Equals?|_eq!)\((true|True|\d+), ?\2\))(?![\w ]*[=<>!+*/-])/;

const MOST_PLATFORM_SKIPS = 100;

export function readTestCode(path: string, text: string): TestCode {
  const language = LANGUAGES.find(({ files }) => files.test(posix.basename(path))) ?? OTHER;
  const strings: string[] = [];
  const code = text.replace(any(new RegExp(`(${language.comment.source})`), language.string), (token, comment) =>
    comment === undefined ? `"${strings.push(token.slice(1, -1)) - 1}"` : '',
  );
  const spell = (part: string): string => part.replace(/"(\d+)"/g, (_, index) => strings[Number(index)] ?? '');
  const own = SHORT_MARKERS.filter((name) => isOwnName({ code, strings }, name));
  const occurrences = (pattern: RegExp | undefined): RegExpExecArray[] =>
    [...(pattern ? code.matchAll(pattern) : [])].filter(([text]) => !own.some((name) => text.startsWith(name)));

  const cases = occurrences(language.cases).map(({ index: at, 1: first, 2: second }) => ({
    at,
    title: spell(first ?? second ?? ''),
  }));
  const asserting = code.split('\n').filter(asserts);
  const skips = occurrences(language.skip);
  return {
    code,
    strings,
    cases: cases.map(({ title }) => title),
    bodies: cases.map(({ at }, number) => code.slice(at, cases[number + 1]?.at)),
    assertions: asserting.map((line) => spell(line).replace(/[\s;]/g, '')),
    assertingCode: asserting.join('\n'),
    isScript: /^(?:await )?(?:assert|expect)\w*[ .(]/m.test(code),
    skips: skips.length,
    platformSkips: skips
      .slice(0, MOST_PLATFORM_SKIPS)
      .filter(({ index }) => skipsByPlatform({ code, strings }, index))
      .map(({ index }) => casesCovered(code, index, cases).map(({ title }) => title)),
    onlys: occurrences(language.only).length,
  };
}

/** The file defines the name, or imports it from anything but a test runner. */
function isOwnName(masked: Masked, name: string): boolean {
  if (!masked.code.includes(name)) return false;
  const defines = new RegExp(`\\b(?:function|const|let|var) ${name}\\b(?! = (?:it|test|describe)\\b)`);
  return defines.test(masked.code) || importsOf(masked).some(({ names }) => names.includes(name));
}

function asserts(line: string): boolean {
  if (/^\s*(?:import|from|use) /.test(line) && !line.includes('(')) return false;
  return [...line.matchAll(ASSERTION)].some(({ index }) => !TAUTOLOGY.test(line.slice(index, index + 100)));
}
