import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { isCode, isInTestFolder, isLockFile, isTestCode } from '../../workspace/kinds/files.js';
import { helpsTests, materialOf, type Material } from '../../workspace/kinds/settings.js';
import type { Code } from '../guards/code.js';
import { readTexts } from '../guards/contents.js';
import { dependenciesOf, isManifest } from '../guards/manifests.js';
import { versionsOf, type Versions } from '../guards/test-fates.js';
import { blend, mayBeMixed, type Part } from './mixed.js';

/** A changed file, with the part that it plays in the experiments. */
export interface Edit extends Part {
  file: ChangedFile;
  /** From the workspace root. */
  path: string;
  /** Empty where the file is absent, binary, or of no interest as text. */
  before: string;
  after: string;
  /** The same as code. */
  code: Versions;
}

/** `local` turns a path from the repository's root into one from the workspace's. The `scripts` are those of checks. */
type Layout = { local(path: string): string; scripts: ReadonlySet<string> };

/** They decide what git and the package manager see, and stay as they are in every experiment. */
const ENVIRONMENT = /^\.git(ignore|attributes|modules)$/;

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
