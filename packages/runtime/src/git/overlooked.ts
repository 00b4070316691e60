import { fields, git, type Repo } from './git.js';
import { overlookedEntries, resetPaths, stopOverlooking } from './tree.js';

/** The files that git overlooks, each with the letter that `git ls-files -v` gives it. */
export type Overlooked = Readonly<Record<string, string>>;

const FLAGS = { '--assume-unchanged': /[a-z]/, '--skip-worktree': /s/i };

export async function overlookedFlags(repo: Repo): Promise<Overlooked> {
  return Object.fromEntries((await overlookedEntries(repo)).map((entry) => [entry.slice(2), entry.charAt(0)]));
}

/** Has git overlook the `wanted` files and no others. One that had lost its flag is staged as it is in `base`. */
export async function restoreFlags(repo: Repo, base: string, wanted: Overlooked): Promise<void> {
  const now = await overlookedFlags(repo);
  await stopOverlooking(
    repo,
    Object.keys(now).filter((path) => !Object.hasOwn(wanted, path)),
  );
  const lost = Object.entries(wanted).filter(([path, letter]) => now[path] !== letter);
  if (lost.length === 0) return;
  await resetPaths(
    repo,
    base,
    lost.map(([path]) => path),
  );
  const tracked = new Set(fields(await git(repo, ['ls-files', '-z'])));
  for (const [flag, letters] of Object.entries(FLAGS)) {
    const paths = lost.flatMap(([path, letter]) => (tracked.has(path) && letters.test(letter) ? path : []));
    if (paths.length > 0) await git(repo, ['update-index', flag, '-z', '--stdin'], { input: paths.join('\0') });
  }
}
