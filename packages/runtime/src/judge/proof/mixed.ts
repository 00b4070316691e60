/** Takes apart a modified file that holds both source and check material. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { objectAt, type Json } from '../../checks/manifest.js';
import { unlessRefused } from '../../errors.js';
import { parseJson } from '../../text/json.js';
import { CHECK_KEYS, CHECK_SECTIONS, type Material } from '../../workspace/kinds/settings.js';

/** What a file holds in an experiment: what it holds with the change, what it held before, or a blend of the two. */
export type Version = 'new' | 'old' | { text: string };

export interface Part {
  /** Set where check material has changed in it. */
  material?: Material;
  /** With the old checks on the new source. */
  oldChecks: Version;
  /** With the new checks on the old source. */
  oldSource: Version;
}

const SCRIPT_KEYS = /^(scripts|tasks)$/;
/** They say what is installed, which no experiment changes, or have no effect on a check. */
const FIXED_KEYS = /ependencies|^(name|version|description|overrides|resolutions|pnpm|workspaces|packageManager)$/;
const RUST_TESTS = /^#\[cfg\(test\)\]\s*mod \w+ \{[^]*?^\}/gm;

/** Each gives the texts for the old checks and for the old source, or nothing where that part is unchanged. */
const BLENDERS: readonly [RegExp, Material, (before: string, after: string) => (string | false)[]][] = [
  [/^(package\.json|deno\.jsonc?)$/, 'tooling', manifest],
  [/^[jt]sconfig.*\.json$/, 'compiler', tsconfig],
  [/^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/, 'tooling', (...texts) => sections(CHECK_SECTIONS, texts).slice(0, 1)],
  [/\.rs$/, 'test', (...texts) => sections(RUST_TESTS, texts)],
];

export function mayBeMixed(path: string): boolean {
  return BLENDERS.some(([name]) => name.test(posix.basename(path)));
}

/** Undefined for a file that is all of one kind, or that cannot be read. */
export function blend(path: string, before: string, after: string): Part | undefined {
  const [, material, blender] = BLENDERS.find(([name]) => name.test(posix.basename(path))) ?? [];
  const versions = unlessRefused(() => blender?.(before, after))?.map((text) => text && { text });
  const [oldChecks, oldSource] = versions ?? [];
  return (
    versions && {
      material: oldChecks ? material : undefined,
      oldChecks: oldChecks || 'new',
      oldSource: oldSource || 'new',
    }
  );
}

function manifest(...texts: string[]): (string | false)[] {
  const [before = {}, after = {}] = texts.map((text) => objectAt(parseJson(text, '')));
  const changed = Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  const isCheck = (key: string): boolean =>
    CHECK_KEYS.test(key) || (SCRIPT_KEYS.test(key) && altersScripts(objectAt(before, key), objectAt(after, key)));
  const isSource = (key: string): boolean => ![CHECK_KEYS, SCRIPT_KEYS, FIXED_KEYS].some((kind) => kind.test(key));
  return [changed.filter(isCheck), changed.filter(isSource)].map(
    (keys) => keys.length > 0 && textOf({ ...after, ...Object.fromEntries(keys.map((key) => [key, before[key]])) }),
  );
}

/** A new script alters no old one, unless it runs before or after it. */
function altersScripts(old: Json, now: Json): boolean {
  return Object.keys({ ...old, ...now }).some(
    (name) => !isDeepStrictEqual(old[name], now[name]) && (name in old || name.replace(/^(pre|post)/, '') in old),
  );
}

/** References and path aliases say where the source lies. Both experiments get all of them, so that all of it loads. */
function tsconfig(...texts: string[]): (string | false)[] {
  const [before = {}, after = {}] = texts.map((text) => objectAt(parseJson(text, '')));
  const pathsOf = (config: Json): Json => objectAt(config, 'compilerOptions', 'paths');
  const wired = (config: Json, other: Json): Json => {
    const paths = { ...pathsOf(other), ...pathsOf(config) };
    const options = { ...objectAt(config, 'compilerOptions'), ...(Object.keys(paths).length > 0 && { paths }) };
    return { ...config, compilerOptions: options, references: after.references };
  };
  const [old, now] = [wired(before, after), wired(after, before)];
  return [!isDeepStrictEqual(old, now) && textOf(old), !isDeepStrictEqual(pathsOf(now), pathsOf(after)) && textOf(now)];
}

function sections(pattern: RegExp, texts: string[]): (string | false)[] {
  const [oldChecks, checks] = texts.map((text) => (text.match(pattern) ?? []).map((part) => part.trim()).join('\n\n'));
  const [oldRest, rest] = texts.map((text) => text.replace(pattern, '').trim());
  return [oldChecks !== checks && `${rest}\n\n${oldChecks}\n`, oldRest !== rest && `${oldRest}\n\n${checks}\n`];
}

function textOf(value: Json): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
