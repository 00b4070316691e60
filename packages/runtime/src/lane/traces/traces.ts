import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { git, type Repo } from '../../git/git.js';
import { literal, overlookedPaths, restorePaths } from '../../git/tree.js';
import { localRoot } from '../../state/local/folders.js';
import { readTraces, updateTraces } from '../../state/local/traces.js';
import { relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import type { Job } from '../../workspace/job.js';
import type { WorkingCopy } from '../working-copy.js';
import { commitsMadeSince, headLogSize, sideBranches } from './branches.js';
import { readExclusions, uncoverTrackedFiles } from './exclusions.js';
import { hooksIn, readHookSettings, restoreHooksPath, unseenHooks, type HookSettings } from './hooks.js';
import { changedAmong, dropSavedFiles, keepCopy, putBack, saveFiles } from './saved-files.js';
import { filesIn, filesTakenFrom, listStashes, storeStash, wasMadeHere, type Stash } from './stashes.js';
import { lookAt } from './touched.js';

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
  readonly #copy: WorkingCopy;
  #overlooked: string[] | undefined;
  #hooks: HookSettings | undefined;

  constructor(job: Job, repo: Repo, copy: WorkingCopy) {
    this.#job = job;
    this.#repo = repo;
    this.#copy = copy;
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
      if (this.#copy.journal.data.saved) {
        this.#copy.journal.write({ saved: undefined });
        dropSavedFiles(this.#repo);
      }
    }
  }

  /** The journal names the copies, for the recovery from a kill. */
  #save(kind: 'hooks' | 'overlooked', paths: readonly string[]): string[] {
    const { journal } = this.#copy;
    const saved = saveFiles(this.#repo, paths);
    if (saved.length > 0) journal.write({ saved: { ...journal.data.saved, [kind]: saved } });
    return saved;
  }

  async #watchStashes({ key, note }: WatchedCall): Promise<Watch> {
    const { folder } = this.#job;
    const before = await listStashes(this.#repo);
    const known = new Set(before.map(({ commit }) => commit));
    // A file's time may lag behind the clock by a tick.
    const since = Date.now() - 10;
    const logged = headLogSize(this.#repo);
    return async () => {
      const earlier = readTraces(folder, key).stashes ?? [];
      const branches = await sideBranches(this.#repo, [...earlier, ...commitsMadeSince(this.#repo, logged)]);
      const stashes = branches.map(({ commit }) => commit);
      const after = await listStashes(this.#repo);
      for (const stash of after) {
        const isNew = !known.has(stash.commit) && (await wasMadeHere(this.#repo, stash, since));
        if (isNew || earlier.includes(stash.commit)) stashes.push(stash.commit);
      }
      updateTraces(folder, key, { stashes: stashes.length > 0 ? stashes : undefined });
      const kept = new Set([...earlier, ...after.map(({ commit }) => commit)]);
      for (const stash of before.filter(({ commit }) => !kept.has(commit)).toReversed())
        note(await this.#takeBack(stash, since));
    };
  }

  /** For a stash of the user's that has left the list. They may have dropped it themselves, and a prompt may ask for it. */
  async #takeBack(stash: Stash, since: number): Promise<string> {
    const [repo, { mode, settings }, { base, store }] = [this.#repo, this.#job, this.#copy];
    const id = stash.commit.slice(0, 10);
    const taken = mode.demandsChange && settings.autoCommit ? await filesTakenFrom(repo, stash, since) : [];
    if (taken.length === 0)
      return `The stash ${id} was popped or dropped during the call. "git stash store ${id}" brings it back.`;
    await storeStash(repo, stash);
    const isWork = (path: string): boolean => !store.paths.includes(path);
    await restorePaths(repo, base, taken.filter(isWork));
    const mixed = (await filesIn(repo, stash)).filter((path) => isWork(path) && !taken.includes(path));
    const rest = mixed.length > 0 ? ` Its edits to ${listSome(mixed)} may still be in the change.` : '';
    return `Undid the popping of your stash ${id}, which is on the list again.${rest}`;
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
    const saved = this.#save('hooks', hooks);
    if (hooks.length > 0) updateTraces(folder, key, { hooksPath: settings.paths });
    return async () => {
      await restorePath();
      const changed = await unseenHooks(repo, changedAmong(repo, saved));
      changed.forEach(putBack);
      const restored = changed.map(({ path }) => relativePath(repo.root, path));
      if (restored.length > 0) note(`Undid a change to the git hooks: ${listSome(restored)}.`);
    };
  }

  /** The checks would see an edit to such a file, and no commit would hold it. The agent's own flags are just lifted. */
  async #watchOverlooked({ name, note }: WatchedCall): Promise<Watch> {
    const repo = this.#repo;
    const isFirst = this.#overlooked === undefined;
    this.#overlooked ??= await overlookedPaths(repo);
    const saved = this.#save(
      'overlooked',
      this.#overlooked.map((path) => join(repo.root, path)),
    );
    const local = isFirst ? await editedAmong(repo, saved) : [];
    if (local.length > 0)
      note(`The checks see your edits to ${listSome(local)}, which git overlooks. --fresh verifies without them.`);
    return async () => {
      const shelter = join(localRoot(repo, repo.root), 'kept', name);
      const paths = changedAmong(repo, saved).map((file) => {
        const path = relativePath(repo.root, file.path);
        keepCopy(file.path, join(shelter, path));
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
async function editedAmong(repo: Repo, files: readonly string[]): Promise<string[]> {
  const paths = files
    .filter((path) => lookAt(path)?.isFile())
    .slice(0, 100)
    .map((path) => relativePath(repo.root, path));
  if (paths.length === 0) return [];
  const ids = (await git(repo, ['hash-object', '--', ...paths])).split('\n');
  const index = await git(repo, ['ls-files', '-z', '--stage', '--', ...literal(paths)]);
  return paths.filter((path, at) => !index.includes(`${ids[at]} 0\t${path}\0`));
}
