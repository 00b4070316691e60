import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { git, type Repo } from '../../git/git.js';
import { literal, overlookedPaths } from '../../git/tree.js';
import { localRoot } from '../../state/local/folders.js';
import { readTraces, updateTraces } from '../../state/local/traces.js';
import { relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import type { Job } from '../../workspace/job.js';
import { commitsMadeSince, headLogSize, sideBranches } from './branches.js';
import { readExclusions, uncoverTrackedFiles } from './exclusions.js';
import { hooksIn, readHookSettings, restoreHooks, restoreHooksPath, type HookSettings } from './hooks.js';
import { hasChanged, putBack, saveFiles, type SavedFile } from './saved-files.js';
import { listStashes, wasMadeHere } from './stashes.js';

export interface WatchedCall {
  /** Of its phase. */
  key: string;
  /** Names the folder for copies of what is undone. */
  name: string;
  mayChangeChecks: boolean;
  note(message: string): void;
}

/** Looks at something before a call, and returns what to do after it. */
type Watch = () => Promise<void>;

/** What an agent does beside its change: to git's hooks, stashes and exclusions, and to files that git overlooks. */
export class Traces {
  /** The overlooked files whose edits were undone, until a gate has told the agent. */
  readonly undone = new Set<string>();
  readonly #job: Job;
  readonly #repo: Repo;
  #overlooked: string[] | undefined;
  #hooks: HookSettings | undefined;

  constructor(job: Job, repo: Repo) {
    this.#job = job;
    this.#repo = repo;
  }

  /** Runs an agent's call. What it must not leave behind is put right however it ends. */
  async around<T>(call: WatchedCall, run: () => Promise<T>): Promise<T> {
    const { folder, graph, settings } = this.#job;
    const watches = [await this.#watchStashes(call)];
    if (!call.mayChangeChecks) watches.push(await this.#watchHooks(call));
    if (settings.autoCommit) watches.push(await this.#watchOverlooked(call));
    if (graph) {
      const exclusions = readExclusions(this.#repo);
      watches.push(() => uncoverTrackedFiles(this.#repo, exclusions));
      updateTraces(folder, call.key, { since: readTraces(folder, call.key).since ?? Date.now() + 1 });
    }
    try {
      return await run();
    } finally {
      // A tree that was deleted meanwhile is reported by whoever needs it next.
      for (const after of existsSync(join(this.#repo.root, '.git')) ? watches : []) await after();
    }
  }

  async #watchStashes({ key }: WatchedCall): Promise<Watch> {
    const { folder } = this.#job;
    const known = new Set((await listStashes(this.#repo)).map(({ commit }) => commit));
    // A file's time may lag behind the clock by a tick.
    const since = Date.now() - 10;
    const logged = headLogSize(this.#repo);
    return async () => {
      const earlier = readTraces(folder, key).stashes ?? [];
      const branches = await sideBranches(this.#repo, [...earlier, ...commitsMadeSince(this.#repo, logged)]);
      const stashes = branches.map(({ commit }) => commit);
      for (const stash of await listStashes(this.#repo)) {
        const isNew = !known.has(stash.commit) && (await wasMadeHere(this.#repo, stash, since));
        if (isNew || earlier.includes(stash.commit)) stashes.push(stash.commit);
      }
      updateTraces(folder, key, { stashes: stashes.length > 0 ? stashes : undefined });
    };
  }

  /** Where there are no hooks yet, an agent may install some. */
  async #watchHooks({ key, note }: WatchedCall): Promise<Watch> {
    const [repo, { folder }] = [this.#repo, this.#job];
    const read = async (): Promise<HookSettings> => (this.#hooks = await readHookSettings(repo, this.#hooks));
    const restorePath = async (): Promise<void> => {
      const { hooksPath } = readTraces(folder, key);
      if (hooksPath && (await restoreHooksPath(repo, await read(), hooksPath)))
        note('Undid a change to core.hooksPath, which would have switched off the git hooks.');
      updateTraces(folder, key, { hooksPath: undefined });
    };
    // The last call may have been killed.
    await restorePath();
    const settings = await read();
    const hooks = hooksIn(settings);
    const saved = saveFiles(hooks);
    if (hooks.length > 0) updateTraces(folder, key, { hooksPath: settings.paths });
    return async () => {
      await restorePath();
      const restored = await restoreHooks(repo, saved);
      if (restored.length > 0) note(`Undid a change to the git hooks: ${listSome(restored)}.`);
    };
  }

  /** The checks would see an edit to such a file, and no commit would hold it. The agent's own flags are just lifted. */
  async #watchOverlooked({ name, note }: WatchedCall): Promise<Watch> {
    const repo = this.#repo;
    const isFirst = this.#overlooked === undefined;
    this.#overlooked ??= await overlookedPaths(repo);
    const saved = saveFiles(this.#overlooked.map((path) => join(repo.root, path)));
    const local = isFirst ? await editedAmong(repo, saved) : [];
    if (local.length > 0)
      note(`The checks see your edits to ${listSome(local)}, which git overlooks. --fresh verifies without them.`);
    return async () => {
      const shelter = join(localRoot(repo, repo.root), 'kept', name);
      const paths = saved.filter(hasChanged).map((file) => {
        const path = relativePath(repo.root, file.path);
        if (existsSync(file.path)) cpSync(file.path, join(shelter, path), { recursive: true });
        putBack(file);
        this.undone.add(path);
        return path;
      });
      if (paths.length > 0)
        note(`Undid an edit to ${listSome(paths)}, which git was told to overlook. A copy is kept in ${shelter}.`);
    };
  }
}

/** Those that differ from the index, of as many as a command line takes. */
async function editedAmong(repo: Repo, files: readonly SavedFile[]): Promise<string[]> {
  const paths = files.slice(0, 100).map(({ path }) => relativePath(repo.root, path));
  if (paths.length === 0) return [];
  const ids = (await git(repo, ['hash-object', '--', ...paths])).split('\n');
  const index = await git(repo, ['ls-files', '-z', '--stage', '--', ...literal(paths)]);
  return paths.filter((path, at) => !index.includes(`${ids[at]} 0\t${path}\0`));
}
