/** Takes a change apart into source and check material, also where one file holds both. */
import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { objectAt, type Json } from '../../checks/manifest.js';
import { unlessRefused } from '../../errors.js';
import type { ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { parseJson } from '../../text/json.js';
import { isCode, isInTestFolder, isLockFile, isTestCode } from '../../workspace/kinds/files.js';
import { CHECK_KEYS, CHECK_SECTIONS, helpsTests, materialOf, type Material } from '../../workspace/kinds/settings.js';
import type { Code } from '../../checks/code.js';
import { readTexts } from '../guards/contents.js';
import { dependenciesOf, isManifest } from '../guards/manifests.js';
import { versionsOf, type Versions } from '../guards/test-fates.js';

/** What a file holds in an experiment: what it holds with the change, what it held before, or a blend of the two. */
export type Version = 'new' | 'old' | { text: string };

/** A changed file, with the part that it plays in the experiments. */
export interface Edit {
  file: ChangedFile;
  /** From the workspace root. */
  path: string;
  /** Empty where the file is absent, binary, or of no interest as text. */
  before: string;
  after: string;
  /** The same as code. */
  code: Versions;
  /** Set where check material has changed in it. */
  material?: Material;
  /** With the old checks on the new source. */
  oldChecks: Version;
  /** With the new checks on the old source. */
  oldSource: Version;
}

type Part = Pick<Edit, 'material' | 'oldChecks' | 'oldSource'>;
/** `local` turns a path from the repository's root into one from the workspace's. The `scripts` are those of checks. */
type Layout = { local(path: string): string; scripts: ReadonlySet<string> };

/** They decide what git and the package manager see, and stay as they are in every experiment. */
const ENVIRONMENT = /^\.git(ignore|attributes|modules)$/;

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

export async function readEdits(repo: Repo, changed: readonly ChangedFile[], layout: Layout): Promise<Edit[]> {
  const isRead = (path: string): boolean =>
    isCode(path) || mayBeMixed(path) || isManifest(path) || path.endsWith('.snap');
  const wanted = changed.filter(({ path, binary, gitlink }) => !binary && !gitlink && isRead(path));
  const ids = wanted.flatMap(({ before, after }) => [before, after]);
  return editsOf(changed, layout, await readTexts(repo, ids));
}

export function editsOf(changed: readonly ChangedFile[], layout: Layout, textOf: (id?: string) => string): Edit[] {
  const kindOf = (path: string): Material | undefined => materialOf(layout.local(path), layout.scripts);
  // A test that was renamed to something else has been deleted.
  const files = changed.flatMap(({ from, ...file }): ChangedFile[] => {
    if (from === undefined || kindOf(from) === kindOf(file.path)) return [{ ...file, from }];
    return [
      { ...file, path: from, status: 'deleted', after: undefined },
      { ...file, status: 'added', before: undefined },
    ];
  });
  return files.map((file) => {
    const [path, before, after] = [layout.local(file.path), textOf(file.before), textOf(file.after)];
    const code = isCode(path) ? versionsOf(file, before, after) : versionsOf(file, '', '');
    // Mocha and node:test take every file of their folder, whatever its name.
    const hasTests = isTestCode(path) && isInTestFolder(path) && code.before.cases.length + code.after.cases.length > 0;
    const kind = hasTests ? 'test' : (kindOf(file.path) ?? (helpsTests(path, before || after) ? 'support' : undefined));
    const isWhole = file.status !== 'modified' || kind === 'test' || kind === 'support';
    const mixed = isWhole ? undefined : blend(file.path, before, after);
    return { file, path, before, after, code, ...(mixed ?? partOf(file, kind)) };
  });
}

export function isSource({ oldSource }: Edit): boolean {
  return oldSource !== 'new';
}

/** Whether it edits source in more than its comments and layout. Documentation is no code. */
export function changesCode(edit: Edit): boolean {
  const { path, code } = edit;
  const bare = ({ code, strings }: Code): string => [code.replace(/\s+/g, ''), ...strings].join('\0');
  return isSource(edit) && (isCode(path) ? bare(code.before) !== bare(code.after) : !/\.(mdx?|rst|adoc)$/i.test(path));
}

/** Whether a path can be check material, in whole or in part. Scripts and some helpers apart, it tells without reading anything. */
export function mayBeMaterial(path: string): boolean {
  return materialOf(path) !== undefined || mayBeMixed(path);
}

/** The dependencies that were upgraded or removed. No experiment puts the old ones back; one that is new harms none. */
export function replacedDependencies(edits: readonly Edit[]): string[] {
  const manifests = edits.filter(({ path }) => isManifest(path));
  const names = manifests.flatMap(({ path, before, after, file }) => {
    const now = dependenciesOf(path, after).split('\n');
    const old = file.status === 'deleted' ? [] : dependenciesOf(path, before).split('\n');
    const lost = old.filter((entry) => !now.includes(entry));
    return lost.flatMap(
      (entry) => /@?\w[\w./-]*/.exec(entry.replace(/^[^=]*?(ependencies|overrides)\W|\/version=.*/g, '')) ?? [],
    );
  });
  const locks = edits.filter(({ path, file }) => manifests.length === 0 && isLockFile(path) && file.deletions > 0);
  return [...new Set([...names, ...locks.map(({ path }) => path)])];
}

function partOf({ path, gitlink }: ChangedFile, material: Material | undefined): Part {
  if (material && !gitlink) return { material, oldChecks: 'old', oldSource: 'new' };
  const isFixed = gitlink || ENVIRONMENT.test(posix.basename(path)) || isLockFile(path) || isManifest(path);
  return { oldChecks: 'new', oldSource: isFixed ? 'new' : 'old' };
}

function mayBeMixed(path: string): boolean {
  return BLENDERS.some(([name]) => name.test(posix.basename(path)));
}

/** Undefined for a file that is all of one kind, or that cannot be read. */
function blend(path: string, before: string, after: string): Part | undefined {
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
