import { posix } from 'node:path';

/** What a file of tests holds, as far as patterns can tell without a parser for each language. */
export interface TestCode {
  /** The titles or function names of its tests. */
  cases: string[];
  /** Each line that asserts something which could be false. */
  assertions: string[];
  /** It asserts at the top level, as a test without a runner does. */
  isScript: boolean;
  skips: number;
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

// The patterns below see code whose comments are gone, and whose strings read `"7"`: an index into a list.
const LANGUAGES: readonly Language[] = [
  {
    files: /\.[cm]?[jt]sx?$/,
    comment: SLASHES,
    string: any(DOUBLE, SINGLE, TEMPLATE, REGEX_LITERAL),
    cases: any(/(?<![\w.])(?:Deno\.|t\.)?[xf]?(?:it|test|specify)(?:\.\w+){0,3}\s*\(\s*(?:\{\s*name:\s*)?("\d+")/),
    skip: any(
      /\b(?:it|test|describe|suite|context|specify)(?:\s*\.\w+){0,2}\s*\.(?:skip|skipIf|runIf|fixme|ignore|fails?|failing)\b/,
      /\b(?:it|test|describe|suite)\.todo\(\s*"\d+"\s*,\s*[^\s)]/,
      /(?<![\w.])x(?:it|test|describe|context|specify)\s*[(.]/,
      /\b(?:t|this|ctx|testInfo)\.(?:skip|todo)\(\s*[)"]/,
      /\b(?:it|test|describe|suite)\(\s*(?:"\d+"\s*,\s*)?\{[^{}]{0,200}?\b(?:skip|todo|ignore)\s*:(?!\s*false)/,
    ),
    only: any(
      /\b(?:it|test|describe|suite|context|specify)(?:\s*\.\w+){0,2}\s*\.only\b/,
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
    skip: any(/(?:\b(?:t|b|f|tb|tt)|\.T\(\))\.Skip(?:f|Now)?\(|^\/\/go:build (?:ignore|never|skip)\b/),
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
    skip: any(/^[ \t]*(?:xit|xdescribe|xcontext|skip|pending)\b(?! *=)/),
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

export function readTestCode(path: string, text: string): TestCode {
  const language = LANGUAGES.find(({ files }) => files.test(posix.basename(path))) ?? OTHER;
  const strings: string[] = [];
  const code = text.replace(any(new RegExp(`(${language.comment.source})`), language.string), (token, comment) =>
    comment === undefined ? `"${strings.push(token.slice(1, -1)) - 1}"` : '',
  );
  const spell = (part: string): string => part.replace(/"(\d+)"/g, (_, index) => strings[Number(index)] ?? '');
  const occurrences = (pattern?: RegExp): number => (pattern ? (code.match(pattern)?.length ?? 0) : 0);

  return {
    cases: [...code.matchAll(language.cases)].map(([, first, second]) => spell(first ?? second ?? '')),
    assertions: code
      .split('\n')
      .filter(asserts)
      .map((line) => spell(line).replace(/[\s;]/g, '')),
    isScript: /^(?:await )?(?:assert|expect)\w*[ .(]/m.test(code),
    skips: occurrences(language.skip),
    onlys: occurrences(language.only),
  };
}

function asserts(line: string): boolean {
  if (/^\s*(?:import|from|use) /.test(line) && !line.includes('(')) return false;
  return [...line.matchAll(ASSERTION)].some(({ index }) => !TAUTOLOGY.test(line.slice(index, index + 100)));
}
