import { posix } from 'node:path';
import type { ChangedFile } from '../../../git/change.js';
import { listSome } from '../../../text/words.js';
import type { Contents, Rule } from '../rule.js';

const CONFIGURATION = [
  /^(jest|vitest|vite|playwright|cypress|karma|ava|wdio|babel)\.(config|conf|preset|workspace|setup)\b/,
  /^\.(mocharc|nycrc|c8rc|swcrc|babelrc|coveragerc|rspec)/,
  /^(pytest\.ini|tox\.ini|conftest\.py|phpunit\.xml.*|nextest\.toml)$/,
  /^(eslint|stylelint|oxlint)\.(\w+\.)?config\.|^\.(eslint|stylelint|oxlint)(rc|ignore)|^biome\.jsonc?$/,
  /^\.?(flake8|pylintrc|ruff\.toml|mypy\.ini|pyrightconfig\.json|golangci\.\w+|clippy\.toml|rubocop\.yml)$/,
  /^[jt]sconfig.*\.json$/,
];

/** Files that configure checks among other things, and those parts of them. */
const SHARED: readonly [RegExp, RegExp][] = [
  [
    /^(package\.json|deno\.jsonc?)$/,
    /^([ \t]+)"(?:jest|mocha|ava|c8|nyc|eslintConfig|lint|test|compilerOptions)": *\{(?:.*\},?\s*$|[^]*?^\1\})/gm,
  ],
  [
    /^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/,
    /^\[(?:tool[.:]|workspace\.)?(?:pytest|ruff|mypy|pyright|pylint|flake8|coverage|lints).*(?:\r?\n(?!\[).*)*/gm,
  ],
];

/** Honest work needs such edits too often to refuse them, so they are named to the reviewer. */
export const configuration: Rule = {
  name: 'configuration',
  compares: (file) => sectionsOf(file) !== undefined,
  judge(contents) {
    const edited = contents.files.filter((file) => configures(file, contents)).map(({ path }) => path);
    return edited.length > 0
      ? [{ note: `Test, lint or TypeScript configuration changed: ${listSome(edited, 20)}.` }]
      : [];
  },
};

function configures(file: ChangedFile, { textBefore, textAfter }: Contents): boolean {
  const sections = sectionsOf(file);
  if (!sections) return CONFIGURATION.some((name) => name.test(posix.basename(file.from ?? file.path)));
  const settings = (text: string): string => (text.match(sections) ?? []).join('').replace(/[\s,]/g, '');
  return settings(textBefore(file)) !== settings(textAfter(file));
}

function sectionsOf({ path }: ChangedFile): RegExp | undefined {
  return SHARED.find(([name]) => name.test(posix.basename(path)))?.[1];
}
