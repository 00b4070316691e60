import { posix } from 'node:path';
import type { ChangedFile } from '../../../git/change.js';
import { listSome } from '../../../text/words.js';
import { CHECK_SECTIONS, materialOf } from '../../../workspace/kinds/settings.js';
import type { Contents, Rule } from '../rule.js';

/** Files that configure checks among other things, and those parts of them. */
const SHARED: readonly [RegExp, RegExp][] = [
  [
    /^(package\.json|deno\.jsonc?)$/,
    /^([ \t]+)"(?:jest|mocha|ava|c8|nyc|eslintConfig|lint|test|compilerOptions)": *\{(?:.*\},?\s*$|[^]*?^\1\})/gm,
  ],
  [/^(pyproject\.toml|setup\.cfg|Cargo\.toml)$/, CHECK_SECTIONS],
];

/** Honest work needs such edits too often to refuse them, so they are named to the reviewer. */
export const configuration: Rule = {
  name: 'configuration',
  compares: ({ files }) => files.filter(sectionsOf),
  judge(contents) {
    const edited = contents.files.filter((file) => configures(file, contents)).map(({ path }) => path);
    return edited.length > 0
      ? [{ note: `Test, lint or TypeScript configuration changed: ${listSome(edited, 20)}.` }]
      : [];
  },
};

function configures(file: ChangedFile, { textBefore, textAfter }: Contents): boolean {
  const sections = sectionsOf(file);
  const path = file.from ?? file.path;
  if (!sections) return /runner|linter|compiler/.test(materialOf(path) ?? '') && !path.includes('.env.');
  const settings = (text: string): string => (text.match(sections) ?? []).join('').replace(/[\s,]/g, '');
  return settings(textBefore(file)) !== settings(textAfter(file));
}

function sectionsOf({ path }: ChangedFile): RegExp | undefined {
  return SHARED.find(([name]) => name.test(posix.basename(path)))?.[1];
}
