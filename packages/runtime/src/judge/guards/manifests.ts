import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { RalphError } from '../../errors.js';
import { isRecord, parseJson } from '../../text/json.js';

/** Each kind of manifest, and how to take from it what declares dependencies. */
const MANIFESTS: readonly [RegExp, (text: string) => string[]][] = [
  [/(^|\/)(package\.json|composer\.json|deno\.jsonc?|import_map\.json)$/, fromJson],
  [/(^|\/)(pyproject\.toml|Cargo\.toml|Pipfile|libs\.versions\.toml)$/, fromToml],
  [/(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, (text) => linesOf(text)],
  [/(^|\/)go\.mod$/, (text) => linesOf(text.replace(/\/\/.*|^(module|go|toolchain) .*|\brequire\b|[()]/gm, ''))],
  [/(^|\/)(Gemfile|[^/]+\.gemspec)$/, matching(/^[ \t]*(?:gem\b|\w+\.add_\w*dependency).*/gm)],
  [/(^|\/)pom\.xml$/, matching(/<dependency>[^]*?<\/dependency>/g)],
  [/\.((cs|fs|vb)proj|props)$/, matching(/<Package(?:Reference|Version)\b[^>]*>/g)],
  [
    /\.gradle(\.kts)?$/,
    matching(/^[ \t]*(?:\w*(?:[iI]mplementation|[aA]pi|Only|Processor)|classpath|kapt|ksp)[ (].*/gm),
  ],
  [/(^|\/)setup\.py$/, matching(/\b\w+_requires?\s*=\s*(?:\{[^}]*\}|\[(?:"[^"]*"|'[^']*'|[^\]"'])*\])/g)],
  [
    /(^|\/)setup\.cfg$/,
    matching(/^\w+_requires? *=.*(?:\r?\n[ \t]+.*)*|^\[options\.extras_require\](?:\r?\n(?!\[).*)*/gm),
  ],
  [/(^|\/)(pnpm-workspace|pubspec|environment)\.ya?ml$/, fromYaml],
];

export function isManifest(path: string): boolean {
  return MANIFESTS.some(([name]) => name.test(path));
}

/** A text that differs when a manifest's dependencies do, and not when their order or layout does. */
export function dependenciesOf(path: string, text: string): string {
  const declared = MANIFESTS.find(([name]) => name.test(path))?.[1](text) ?? [];
  return declared
    .map((entry) => entry.replace(/\s+/g, '').replaceAll("'", '"'))
    .sort()
    .join('\n');
}

const JSON_SECTION = /^(\w*[dD]ependencies|overrides|resolutions|catalogs?|require(-dev)?|imports|scopes)$/;
const YAML_SECTION = /^(catalogs?|\w*overrides|\w*[dD]ependencies)$/;

function fromJson(text: string): string[] {
  try {
    // In package.json, `imports` gives the package's own files names that start with `#`.
    return sections(parseJson(text || '{}', ''), JSON_SECTION).filter((entry) => !entry.startsWith('imports/#'));
  } catch (error) {
    if (error instanceof RalphError || error instanceof RangeError) return [text];
    throw error;
  }
}

function fromYaml(text: string): string[] {
  const { parse } = createRequire(import.meta.url)('yaml') as typeof Yaml;
  try {
    // Every value stays text: as numbers, the versions 1.1 and 1.10 would be equal.
    return sections(parse(text, { schema: 'failsafe', merge: true, logLevel: 'error' }), YAML_SECTION);
  } catch {
    // In a file that cannot be read, any change may be one of dependencies.
    return [text];
  }
}

function sections(manifest: unknown, names: RegExp): string[] {
  return Object.entries(isRecord(manifest) ? manifest : {}).flatMap(([key, inner]) => {
    if (key === 'pnpm' || key === 'workspaces') return sections(inner, names);
    return names.test(key) ? leaves(inner, key) : [];
  });
}

function leaves(value: unknown, trail: string): string[] {
  if (Array.isArray(value)) return value.map((item) => `${trail}=${JSON.stringify(item)}`);
  if (!isRecord(value)) return [`${trail}=${JSON.stringify(value)}`];
  return Object.entries(value).flatMap(([key, inner]) => leaves(inner, `${trail}/${key}`));
}

const TOML_TABLE = /dependenc|packages$(?<!setuptools\.packages)|^(patch|replace|versions|libraries)\b|\.sources$/;
const TOML_ENTRY = /^[ \t]*\[\[?([^[\]\n]+)\]+|^[ \t]*([^\s=#][^=\n]*)=[ \t]*(\[(?:"[^"]*"|'[^']*'|[^\]"'])*\]|.*)/gm;

function fromToml(text: string): string[] {
  const entries: string[] = [];
  let table = '';
  for (const [, header, key = '', value = ''] of withoutComments(text).matchAll(TOML_ENTRY)) {
    table = header?.trim() ?? table;
    if (header || !(TOML_TABLE.test(table) || /dependencies|^requires *$/.test(key))) continue;
    const items = value.startsWith('[') ? (value.match(/"[^"]*"|'[^']*'/g) ?? []) : [value];
    entries.push(...items.map((item) => `${table}/${key}=${item}`));
  }
  return entries;
}

function matching(pattern: RegExp): (text: string) => string[] {
  return (text) => withoutComments(text).match(pattern) ?? [];
}

function linesOf(text: string): string[] {
  return withoutComments(text)
    .split('\n')
    .filter((line) => line.trim() !== '');
}

function withoutComments(text: string): string {
  return text.replace(/(?<!\S)#.*/g, '');
}
