import { dirname, join, posix, resolve } from 'node:path';
import { has } from '../../checks/manifest.js';
import { RalphError } from '../../errors.js';
import type { CheckResult } from '../../events.js';
import { git, literal } from '../../git/git.js';
import { foldersAbove, trackedFiles } from '../../git/ignored.js';
import type { Env } from '../../process/start.js';
import { digest } from '../../record/local/folders.js';
import { readStored } from '../../record/stored.js';
import type { Session } from '../../session/session.js';
import { isInside, lookAt, relativePath, removeAll, replaceFile } from '../../text/files.js';
import type { Clone, Kept } from '../clone.js';
import { checkPython } from '../environment.js';
import { install, installAnew, installedIn, wantedIn, type InstallSetup } from './install.js';
import { bringNeighbours, isEnvironment, isPackages, localFilesOf } from './local-files.js';
import { differing, mirror, sealsOf, type Seals } from './mirror.js';

/** What a job needs of its trees. */
export interface Needs {
  /** The workspace's root, from the repository's. */
  workspace: string;
  usesNx: boolean;
  /** Files that the options name, and that git may not track. */
  named: readonly string[];
  /** Absent where only hooks run, which take the tree as the last run set it up. */
  setupCmd?: readonly string[];
  /** How long an install or a hook may take. 0 is no limit. */
  installMs: number;
}

/** What a tree holds. It is stored beside the tree, so that a later run need not copy or install again. */
interface Stock {
  version: 1;
  /** Of the checkout's packages, when they were copied. */
  source: Seals;
  seals: Seals;
  /** What each folder's packages were installed for. */
  installedFor: Record<string, string | undefined>;
  /** The node_modules that installs added. Absent while the packages are a mere copy. */
  installed?: string[];
  /** What the setup commands made, and a digest of them with their inputs. */
  made: string[];
  madeFor?: string;
}

/** Each with the file that stands beside it. Compilers check these against the sources, and are slow without them. */
const COMPILER_CACHES = new Map([
  ['target', 'Cargo.toml'],
  ['.gradle', 'gradlew'],
  ['.angular', 'package.json'],
  ['.nx', 'nx.json'],
]);
/** Git's patterns for the files that name dependencies, and for those that pin them. */
const MANIFESTS = ['*package.json', '*pyproject.toml', '*setup.py', '*requirements*.txt', '*Cargo.toml', '*go.mod'];
const PINS = ['*[.-]lock', '*[.-]lock.*', '*setup.cfg', '*Pipfile', '*Gemfile', '*environment.y*ml', '*composer.json'];

/** All that one of Ralph's trees has beyond its git tree: packages, local files such as `.env`, and what a setup makes. */
export class Supplies {
  /** Why the setup commands did not pass on the tree that it holds. */
  failure: RalphError | undefined;
  readonly #setup: InstallSetup;
  readonly #record: string;
  #stock: Stock | undefined;
  /** What is copied from the checkout. */
  #local: { files: string[]; packages: string[] } = { files: [], packages: [] };
  #source: Seals | undefined;
  /** An install has failed, so the next run must not trust the stock. */
  #isUnsound = false;

  constructor(
    session: Session,
    private readonly clone: Clone,
    env: Env,
    private readonly needs: Needs,
  ) {
    const roots = { from: clone.checkout.root, to: clone.repo.root };
    this.#setup = { roots, env, session, limitMs: needs.installMs };
    // Neither in the tree nor in its annex, where agents and checks may write.
    this.#record = `${roots.to}.json`;
    this.#stock = readStored<Stock>(this.#record);
  }

  /** From the tree's root. A folder ends with a slash, as in git's lists. */
  get paths(): string[] {
    const { to } = this.#setup.roots;
    return [...this.#local.files, ...this.#sealed].map((path) =>
      lookAt(join(to, path))?.isDirectory() ? `${path}/` : path,
    );
  }

  async kept(): Promise<Kept> {
    const { from, to } = this.#setup.roots;
    if (!this.#source) {
      const local = await localFilesOf(this.clone.checkout, this.needs);
      const packages = local.filter((path) => isPackages(path) || isEnvironment(from, path));
      this.#local = { packages, files: local.filter((path) => !packages.includes(path)) };
    }
    const paths = new Set([...this.#local.files, ...this.#sealed]);
    const above = new Set([...paths].flatMap(foldersAbove));
    const isCache = (path: string, beside = COMPILER_CACHES.get(posix.basename(path))): boolean =>
      beside !== undefined && has(to, posix.join(path, '..', beside));
    return (path) => paths.has(path) || isCache(path) || (above.has(path) && 'some within');
  }

  /** Puts back whatever has been written to, and follows the manifests. Tells whether it ran a command. */
  async provide(): Promise<boolean> {
    const { roots, session } = this.#setup;
    const { files, packages } = this.#local;
    // The tree's own version of a file counts, where it has one.
    const tracked = new Set(files.length > 0 ? await trackedFiles(this.clone.repo, literal(files)) : []);
    for (const path of files) if (!tracked.has(path)) await mirror(roots, path, session.signal);
    const isFirst = !this.#source;
    const manifests = isFirst ? await trackedFiles(this.clone.repo, MANIFESTS) : [];
    await bringNeighbours(roots, manifests);
    this.#source ??= sealsOf('checkout', roots.from, packages);

    // Packages are due once their folder is in the tree, which a later commit may bring.
    const homeless = packages.filter((path) => !has(roots.to, dirname(path)));
    const due = Object.entries(this.#source).filter(([path]) => !folderOf(path, homeless));
    const hasCopied = await this.#repair(Object.fromEntries(due));
    const stock = this.#stock as Stock;
    if (!stock.installed && (isFirst || hasCopied))
      for (const folder of this.#folders)
        stock.installedFor[folder] = await installedIn(roots.from, this.clone.repo, folder);
    const hasRun = await this.follow();
    if (hasCopied || hasRun) this.#seal();
    if (this.needs.setupCmd && !this.failure && manifests.some((path) => /(pyproject\.toml|setup\.py)$/.test(path)))
      await checkPython(this.#setup, this.needs.workspace);
    return hasRun;
  }

  /** Installs and sets up where the manifests are no longer those for which that was done. Tells whether it did. */
  async follow(): Promise<boolean> {
    const { roots, session } = this.#setup;
    const stock = this.#stock;
    if (!stock || session.signal.aborted) return false;
    let hasInstalled = false;
    for (const folder of this.#folders) {
      const wanted = await wantedIn(this.clone.repo, folder);
      if (!wanted || wanted.key === stock.installedFor[folder]) continue;
      session.say('info', `The packages in ${roots.to} are behind ${wanted.file}. Running "${wanted.command}" there.`);
      removeAll(this.#record);
      const failure = await install(this.#setup, join(roots.to, folder), wanted.command);
      if (failure)
        session.say('warn', `That failed, so the checks run on the packages as they are:\n${failure.output}`);
      this.#isUnsound ||= failure !== undefined;
      stock.installedFor[folder] = wanted.key;
      hasInstalled = true;
    }
    if (hasInstalled) await this.#adoptInstalled(stock);
    return (await this.#setUp(stock)) || hasInstalled;
  }

  /** Installs from nothing, as in a teammate's clone. Returns the install that failed, if one did. */
  async reinstall(): Promise<CheckResult | undefined> {
    const [stock, folders] = [this.#stock, this.#sealed.filter(isPackages)];
    removeAll(this.#record);
    this.#stock = undefined;
    const failure = await installAnew(this.#setup, folders);
    if (failure || !stock) return failure;
    await this.#adoptInstalled((this.#stock = stock));
    this.#seal();
    return undefined;
  }

  /** Undoes all that was written in the packages, and takes over the checkout's. Tells whether it copied any. */
  async #repair(source: Seals): Promise<boolean> {
    const { roots, session } = this.#setup;
    const stock = this.#stock;
    const found = stock ? sealsOf('tree', roots.to, this.#sealed) : {};
    for (const path of Object.keys(found)) if (!stock?.seals[path]) removeAll(join(roots.to, path));
    const broken = stock && [
      ...differing(stock.seals, found).filter((path) => stock.seals[path]),
      ...differing(stock.source, source),
    ];
    if (broken?.length === 0) return false;
    removeAll(this.#record);
    // The checkout has no copy of what a command made, so that starts over.
    const isCopy = broken && !stock.installed;
    for (const path of isCopy ? [] : this.#sealed)
      if (!this.#local.packages.includes(path)) removeAll(join(roots.to, path));
    for (const path of isCopy ? new Set(broken) : this.#local.packages) {
      const folder = folderOf(path, this.#local.packages);
      if (folder && has(roots.to, dirname(folder))) await mirror(roots, path, session.signal, path !== folder);
    }
    this.#stock = { version: 1, source, seals: {}, installedFor: {}, made: [] };
    return true;
  }

  async #setUp(stock: Stock): Promise<boolean> {
    const { roots, session } = this.#setup;
    const { setupCmd, workspace } = this.needs;
    if (!setupCmd) return false;
    const cwd = join(roots.to, workspace);
    // An editable install follows its sources by itself.
    const words = setupCmd.flatMap(
      (each) => each.replace(/ (-e|--editable)[ =]\S+/g, '').match(/[^\s'"=;&|[\]]+/g) ?? [],
    );
    const named = words.map((word) => resolve(cwd, word)).filter((path) => isInside(roots.to, path));
    const patterns = [...MANIFESTS, ...PINS, ...literal(named.map((path) => relativePath(roots.to, path) || '.'))];
    const inputs = words.length > 0 && (await git(this.clone.repo, ['ls-files', '--stage', '--', ...patterns]));
    const key = inputs === false ? undefined : digest(JSON.stringify([setupCmd, inputs]));
    if (key === stock.madeFor && (key !== undefined || stock.made.length === 0)) return false;

    removeAll(this.#record);
    for (const path of stock.made) removeAll(join(roots.to, path));
    const before = new Set(await this.clone.untracked());
    let failure: CheckResult | undefined;
    for (const command of setupCmd) {
      session.say('info', `Running "${command}" in ${roots.to} (--setup-cmd).`);
      if ((failure = await install(this.#setup, cwd, command))) break;
    }
    stock.made = (await this.clone.untracked()).filter((path) => !before.has(path));
    stock.madeFor = failure ? '' : key;
    stock.installed ??= [];
    const problem = failure && `The setup command "${failure.name}" failed:\n${failure.output}`;
    this.failure = problem ? new RalphError(problem, 'Fix the error above, or --setup-cmd.') : undefined;
    return true;
  }

  /** An install may have undone what the setup wrote among the packages. */
  async #adoptInstalled(stock: Stock): Promise<void> {
    stock.installed = (await this.clone.untracked()).filter(isPackages);
    stock.madeFor &&= '';
  }

  #seal(): void {
    if (!this.#stock) return;
    this.#stock.seals = sealsOf('tree', this.#setup.roots.to, this.#sealed);
    if (!this.#isUnsound) replaceFile(this.#record, JSON.stringify(this.#stock));
  }

  get #sealed(): string[] {
    return [...new Set([...this.#local.packages, ...(this.#stock?.installed ?? []), ...(this.#stock?.made ?? [])])];
  }

  /** Where a lock file may stand. */
  get #folders(): string[] {
    const { workspace } = this.needs;
    const withPackages = this.#sealed.filter(isPackages).map((path) => posix.dirname(path));
    return [...new Set(['.', ...foldersAbove(workspace), workspace || '.', ...withPackages])];
  }
}

function folderOf(path: string, folders: readonly string[]): string | undefined {
  return folders.find((each) => `${path}/`.startsWith(`${each}/`));
}
