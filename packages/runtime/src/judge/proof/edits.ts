import { posix } from 'node:path';
import type { ChangedFile } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { textsOfBlobs } from '../guards/contents.js';
import { dependenciesOf, isManifest } from '../guards/manifests.js';
import { isCode, isInTestFolder, isLockFile, isTestCode } from '../../workspace/kinds/files.js';
import type { Masked } from '../guards/masked.js';
import { helpsTests, materialOf, type Material } from '../../workspace/kinds/settings.js';
import { versionsOf, type Versions } from '../guards/test-fates.js';
import { blend, mayBeMixed } from './mixed.js';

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

export interface Layout {
  /** Turns a path from the repository's root into one from the workspace's. */
  local(path: string): string;
  /** The scripts that checks call, from the workspace root. */
  scripts: ReadonlySet<string>;
}

/** They decide what git and the package manager see, and stay as they are in every experiment. */
const ENVIRONMENT = /^\.git(ignore|attributes|modules)$/;

export async function readEdits(repo: Repo, changed: readonly ChangedFile[], layout: Layout): Promise<Edit[]> {
  const wanted = changed.filter(({ path, binary, gitlink }) => !binary && !gitlink && isRead(path));
  const texts = new Map<string | undefined, string>();
  const ids = wanted.flatMap(({ before, after }) => [before, after].filter((id) => id !== undefined));
  for await (const [id, text] of textsOfBlobs(repo, ids)) texts.set(id, text);
  return editsOf(changed, layout, (id) => texts.get(id) ?? '');
}

export function editsOf(changed: readonly ChangedFile[], layout: Layout, textOf: (id?: string) => string): Edit[] {
  const kindOf = (path: string): Material | undefined => materialOf(layout.local(path), layout.scripts);
  return changed
    .flatMap((file) =>
      file.from !== undefined && kindOf(file.from) !== kindOf(file.path) ? halvesOf(file, file.from) : file,
    )
    .map((file) => {
      const texts = { before: textOf(file.before), after: textOf(file.after) };
      const path = layout.local(file.path);
      const code = versionsOf({ file, ...(isCode(path) ? texts : { before: '', after: '' }) });
      // Mocha and node:test take every file of their folder, whatever its name.
      const hasTests =
        isTestCode(path) && isInTestFolder(path) && code.before.cases.length + code.after.cases.length > 0;
      const helps = helpsTests(path, texts.before || texts.after);
      const kind = hasTests ? 'test' : (kindOf(file.path) ?? (helps ? 'support' : undefined));
      return { file, path, ...texts, code, ...partOf(file, kind, texts) };
    });
}

export function isSource({ oldSource }: Edit): boolean {
  return oldSource !== 'new';
}

/** Whether it edits source in more than its comments and layout. Documentation is no code. */
export function changesCode(edit: Edit): boolean {
  const {
    path,
    code: { before, after },
  } = edit;
  const bare = ({ code, strings }: Masked): string => [code.replace(/\s+/g, ''), ...strings].join('\0');
  return isSource(edit) && (isCode(path) ? bare(before) !== bare(after) : !/\.(mdx?|rst|adoc)$/i.test(path));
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
    const lost =
      file.status === 'deleted'
        ? []
        : dependenciesOf(path, before)
            .split('\n')
            .filter((entry) => !now.includes(entry));
    return lost.flatMap(
      (entry) => /@?\w[\w./-]*/.exec(entry.replace(/^[\w.-]*(ependencies|overrides)\W/, ''))?.[0] ?? [],
    );
  });
  const locks = edits.filter(({ path, file }) => manifests.length === 0 && isLockFile(path) && file.deletions > 0);
  return [...new Set([...names, ...locks.map(({ path }) => path)])];
}

function partOf(
  { path, status, gitlink }: ChangedFile,
  material: Material | undefined,
  { before, after }: Pick<Edit, 'before' | 'after'>,
): Pick<Edit, 'material' | 'oldChecks' | 'oldSource'> {
  const isWhole = status !== 'modified' || material === 'test' || material === 'support';
  const mixed = isWhole ? undefined : blend(path, before, after);
  if (mixed) {
    const versionOf = (text?: string): Version => (text === undefined ? 'new' : { text });
    const versions = { oldChecks: versionOf(mixed.oldChecks), oldSource: versionOf(mixed.oldSource) };
    return { material: mixed.oldChecks === undefined ? undefined : mixed.material, ...versions };
  }
  const isFixed = gitlink || ENVIRONMENT.test(posix.basename(path)) || isLockFile(path) || isManifest(path);
  if (material && !gitlink) return { material, oldChecks: 'old', oldSource: 'new' };
  return { oldChecks: 'new', oldSource: isFixed ? 'new' : 'old' };
}

/** A test that was renamed to something else has been deleted. */
function halvesOf(file: ChangedFile, from: string): ChangedFile[] {
  return [
    { ...file, path: from, from: undefined, status: 'deleted', after: undefined },
    { ...file, from: undefined, status: 'added', before: undefined },
  ];
}

function isRead(path: string): boolean {
  return isCode(path) || mayBeMixed(path) || isManifest(path) || path.endsWith('.snap');
}
