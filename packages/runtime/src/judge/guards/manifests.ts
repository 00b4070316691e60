import { createRequire } from 'node:module';
import type * as Toml from 'smol-toml';
import type * as Yaml from 'yaml';
import { isRecord, parseJson } from '../../text/json.js';

const fromJson = settings(
  (text) => parseJson(text || '{}', ''),
  // In package.json, `imports` gives the package's own files names that start with `#`.
  /^((pnpm|workspaces)\/)?(\w*[dD]ependencies|overrides|resolutions|catalogs?|require(-dev)?|imports(?!\/#)|scopes)[/=]/,
);
const fromYaml = settings(
  // Every value stays text: as numbers, the versions 1.1 and 1.10 would be equal.
  (text) =>
    (createRequire(import.meta.url)('yaml') as typeof Yaml).parse(text, {
      schema: 'failsafe',
      merge: true,
      logLevel: 'error',
    }),
  /^(catalogs?|\w*overrides|\w*[dD]ependencies)[/=]/,
);
const fromToml = settings(
  (text) => (createRequire(import.meta.url)('smol-toml') as typeof Toml).parse(text),
  /^[^=]*(dependenc|\/sources\/|\/requires=)|^(patch|replace|versions|libraries|[\w-]*packages)\//,
);

/** Each kind of manifest, and how to take from it what declares dependencies. */
const MANIFESTS: readonly [RegExp, (text: string) => string[]][] = [
  [/(^|\/)(package\.json|composer\.json|deno\.jsonc?|import_map\.json)$/, fromJson],
  [/(^|\/)(pyproject\.toml|Cargo\.toml|Pipfile|libs\.versions\.toml)$/, fromToml],
  [/(^|\/)([^/]*requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, matching(/\S.*/g)],
  [
    /(^|\/)go\.mod$/,
    (text) => text.replace(/\/\/.*|^(module|go|toolchain) .*|\brequire\b|[()]/gm, '').match(/\S.*/g) ?? [],
  ],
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

/** Each setting that a parser finds, as `dependencies/zod="3"`, where it is `wanted`. */
function settings(parse: (text: string) => unknown, wanted: RegExp): (text: string) => string[] {
  return (text) => {
    try {
      return leaves(parse(text), []).filter((leaf) => wanted.test(leaf));
    } catch {
      // In a file that cannot be read, any change may be one of dependencies.
      return [text];
    }
  };
}

function leaves(value: unknown, keys: readonly string[]): string[] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => leaves(inner, [...keys, key]));
  // A key may hold `=` too, as Cargo's `cfg(target_os = "linux")` does.
  const trail = keys.join('/').replaceAll('=', '%3D');
  return [value].flat().map((item) => `${trail}=${JSON.stringify(item)}`);
}

function matching(pattern: RegExp): (text: string) => string[] {
  return (text) => text.replace(/(?<!\S)#.*/g, '').match(pattern) ?? [];
}
