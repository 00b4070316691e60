import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RalphError } from '../../errors.js';
import { CHECK_SECTIONS, type Material } from '../../workspace/kinds/settings.js';
import { isRecord, parseJson } from '../../text/json.js';

/** A modified file that holds both kinds, as each experiment needs it. Where a text is absent, that part is unchanged. */
export interface Blend {
  material: Material;
  /** The new source with the old checks. */
  oldChecks?: string;
  /** The old source with the new checks. */
  oldSource?: string;
}

type Json = Record<string, unknown>;
type Blender = (before: string, after: string) => Blend;

const CHECK_KEYS = /^(jest|mocha|ava|tap|c8|nyc|eslintConfig|prettier|babel|nx|lint|test|fmt|compilerOptions)$/;
const SCRIPT_KEYS = /^(scripts|tasks)$/;
/** They say what is installed, which no experiment changes, or have no effect on a check. */
const FIXED_KEYS = /ependencies|^(name|version|description|overrides|resolutions|pnpm|workspaces|packageManager)$/;
const RUST_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{[^]*?^\}/gm;

const BLENDERS: readonly [RegExp, Blender][] = [
  [/^(package\.json|deno\.jsonc?)$/, manifest],
  [/^[jt]sconfig.*\.json$/, tsconfig],
  [
    /^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/,
    (...texts) => ({ ...sections(CHECK_SECTIONS, 'tooling', ...texts), oldSource: undefined }),
  ],
  [/\.rs$/, (...texts) => sections(RUST_TESTS, 'test', ...texts)],
];

export function mayBeMixed(path: string): boolean {
  return BLENDERS.some(([name]) => name.test(posix.basename(path)));
}

/** Undefined for a file that is all of one kind, or that cannot be read. */
export function blend(path: string, before: string, after: string): Blend | undefined {
  try {
    return BLENDERS.find(([name]) => name.test(posix.basename(path)))?.[1](before, after);
  } catch (error) {
    if (error instanceof RalphError) return undefined;
    throw error;
  }
}

function manifest(...texts: [string, string]): Blend {
  const [before, after] = [objectIn(texts[0]), objectIn(texts[1])];
  const changed = Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  const withOld = (keys: string[]): string | undefined =>
    keys.length === 0 ? undefined : textOf({ ...after, ...Object.fromEntries(keys.map((key) => [key, before[key]])) });
  const checks = changed.filter(
    (key) => CHECK_KEYS.test(key) || (SCRIPT_KEYS.test(key) && altersScripts(before[key], after[key])),
  );
  return {
    material: 'tooling',
    oldChecks: withOld(checks),
    oldSource: withOld(changed.filter((key) => ![CHECK_KEYS, SCRIPT_KEYS, FIXED_KEYS].some((kind) => kind.test(key)))),
  };
}

/** A new script alters no old one, unless it runs before or after it. */
function altersScripts(before: unknown, after: unknown): boolean {
  const [old, now] = [recordOf(before), recordOf(after)];
  return Object.keys({ ...old, ...now }).some(
    (name) => !isDeepStrictEqual(old[name], now[name]) && (name in old || name.replace(/^(pre|post)/, '') in old),
  );
}

/** References and path aliases say where the source lies. Both experiments get all of them, so that all of it loads. */
function tsconfig(...texts: [string, string]): Blend {
  const [before, after] = [objectIn(texts[0]), objectIn(texts[1])];
  const pathsOf = (config: Json): Json => recordOf(recordOf(config.compilerOptions).paths);
  const wired = (config: Json, other: Json): Json => {
    const paths = { ...pathsOf(other), ...pathsOf(config) };
    const options = { ...recordOf(config.compilerOptions), ...(Object.keys(paths).length > 0 && { paths }) };
    return { ...config, compilerOptions: options, references: after.references };
  };
  const [old, now] = [wired(before, after), wired(after, before)];
  return {
    material: 'compiler',
    oldChecks: isDeepStrictEqual(old, now) ? undefined : textOf(old),
    oldSource: isDeepStrictEqual(pathsOf(now), pathsOf(after)) ? undefined : textOf(now),
  };
}

function sections(pattern: RegExp, material: Material, before: string, after: string): Blend {
  const split = (text: string): { checks: string; rest: string } => ({
    checks: (text.match(pattern) ?? []).map((part) => part.trim()).join('\n\n'),
    rest: text.replace(pattern, '').trim(),
  });
  const [old, now] = [split(before), split(after)];
  return {
    material,
    oldChecks: old.checks === now.checks ? undefined : `${now.rest}\n\n${old.checks}\n`,
    oldSource: old.rest === now.rest ? undefined : `${old.rest}\n\n${now.checks}\n`,
  };
}

function objectIn(text: string): Json {
  return recordOf(parseJson(text, ''));
}

function recordOf(value: unknown): Json {
  return isRecord(value) ? value : {};
}

function textOf(value: Json): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
