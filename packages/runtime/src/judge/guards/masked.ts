/** Code whose comments are gone, and whose strings read `"7"`: an index into `strings`. */
export interface Masked {
  code: string;
  strings: readonly string[];
}

export const any = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'), 'gm');

// A comment or a string that is left open ends with its line or the file, which keeps the scan linear.
const SLASHES = /(\/\/(?!go:build).*|\/\*[^]*?(?:\*\/|(?![^])))/;
const DOUBLE = /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?/;
const SINGLE = /'[^'\\\n]*(?:\\[^][^'\\\n]*)*'?/;
const CHARACTER = /'(?:\\.|[^\\\n])'/;
const TEMPLATE = /`[^`\\]*(?:\\[^][^`\\]*)*`?/;
const REGEX_LITERAL = /(?<=[(,=:] ?)\/(?![*/])(?:\\.|[^\\\n/]){1,200}\//;

/** The comments of each language, as the only group, and its strings. */
const TOKENS: readonly [files: RegExp, tokens: RegExp][] = [
  [/\.([cm]?[jt]sx?|vue|svelte|astro)$/, any(SLASHES, DOUBLE, SINGLE, TEMPLATE, REGEX_LITERAL)],
  [/\.py$/, any(/(#.*)/, /"""[^]*?(?:"""|(?![^]))/, /'''[^]*?(?:'''|(?![^]))/, DOUBLE, SINGLE)],
  [/\.go$/, any(SLASHES, DOUBLE, CHARACTER, /`[^`]*`?/)],
  [/\.rs$/, any(SLASHES, /\br#+"[^]*?(?:"#+|(?![^]))/, /"[^"\\]*(?:\\[^][^"\\]*)*"?/, CHARACTER)],
  [/\.(rb|exs?|sh|bats)$/, any(/(?<!\S)(#.*)/, DOUBLE, SINGLE)],
];
const OTHER = any(SLASHES, DOUBLE, CHARACTER);

export function mask(path: string, text: string): Masked {
  const strings: string[] = [];
  const code = text.replace(TOKENS.find(([files]) => files.test(path))?.[1] ?? OTHER, (token, comment) =>
    comment === undefined ? `"${strings.push(token.slice(1, -1)) - 1}"` : '',
  );
  return { code, strings };
}

/** A part of masked code with its strings put back, without their quotes. */
export function spell({ strings }: Masked, part: string): string {
  return part.replace(/"(\d+)"/g, (_, index) => strings[Number(index)] ?? '');
}

export function wordsOf(part: string): Set<string> {
  return new Set(part.match(/[A-Za-z_$][\w$]*/g));
}

/** The strings, numbers and truth values in a part of masked code, each as often as it stands there. */
export function valuesOf(masked: Masked, part: string): string[] {
  return (part.match(/"\d+"|(?<![\w.])\d[\d.]*|\b(?:[Tt]rue|[Ff]alse|None|null)\b/g) ?? []).map((value) =>
    spell(masked, value),
  );
}
