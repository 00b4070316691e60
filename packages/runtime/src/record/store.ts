import { existsSync, rmSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { setPaused } from '../options/contract.js';
import { markPhase } from '../plan/mark.js';
import type { Mark, Plan } from '../plan/plan.js';
import { readPlan } from '../plan/read.js';
import { decode } from '../text/encoding.js';
import { isInside, readIfPresent, replaceFile } from '../text/files.js';
import { applyEntry, type Entry, type State } from './entries.js';
import { parseIterations, readIterations } from './iterations.js';
import { lessonsToKeep } from './lessons.js';
import { digest } from './local/folders.js';
import { LOG_HEADER } from './log.js';
import { pathAfter, stateFilesOf } from './names.js';
import {
  alignWithPlan,
  formatJson,
  isClosed,
  isNewPlan,
  newProgress,
  parseFailure,
  parseProgress,
} from './progress.js';
import type { Progress } from './progress.generated.js';
import type { StoredIteration } from './stored-iteration.js';

/** Where a loop's own files are, from the repository's root. They need not exist. */
export interface Layout {
  /** Absent in prompt mode, which keeps its state in memory. */
  plan?: string;
  /** The tag of a Task Master file. Without one, it is that of the last run. */
  planTag?: string;
  /** Each place for an AGENTS.md, from the plan's folder up. */
  contracts: readonly string[];
  /** The one in the project's root, which a pause may set. */
  ownContract?: string;
  /** Each place for the constraints; the first that exists counts. */
  constraints: readonly string[];
  /** The agent's to edit, but no work. */
  scratchpad?: string;
  /** Those of the files that are links within the repository, each with the file that it names. */
  links?: Readonly<Record<string, string>>;
}

/** The plan, its state files and its rules. */
export function filesOf({ plan, contracts, constraints, links = {} }: Layout): string[] {
  const rest = [...contracts, ...constraints, ...Object.values(links)];
  if (plan === undefined) return rest;
  const { folder, ...files } = stateFilesOf(plan);
  return [plan, ...Object.values(files), ...rest];
}

const NOTHING_UNSAVED = { log: '', iterations: '' };

/** A plan, its state files and its rules, as they stand in one working tree. */
export class PlanStore {
  readonly root: string;
  readonly layout: Layout;
  /** Faults that were found in the files and fixed. */
  readonly warnings: string[] = [];
  /** Set where the state files tell of a closed plan that this one has replaced. None of it is in `state`. */
  earlier?: Progress;
  #state: State;
  /** What each file must hold. Anything else in it is someone else's edit. */
  readonly #held = new Map<string, Buffer | undefined>();
  /** Files to write with the next save, beside the usual ones. */
  readonly #extras = new Map<string, Buffer>();

  /** Reads the files and writes nothing. `plan` spares parsing it again, or is prompt mode's. */
  constructor(root: string, layout: Layout, plan?: Plan) {
    this.root = root;
    this.layout = layout;
    for (const path of [...layout.contracts, ...layout.constraints]) this.#hold(path);
    if (layout.plan !== undefined) this.#state = this.#read(layout.plan, plan);
    else if (plan)
      this.#state = { plan, progress: alignWithPlan(newProgress(new Date()), plan), lessons: '', ...NOTHING_UNSAVED };
    else throw new Error('PlanStore needs a plan');
    for (const [copy] of this.#copies()) this.#hold(copy);
  }

  get state(): Readonly<State> {
    return this.#state;
  }

  get isClosed(): boolean {
    return isClosed(this.#state.progress, this.#state.plan);
  }

  get held(): ReadonlyMap<string, Buffer | undefined> {
    return this.#held;
  }

  /** Every file that is Ralph's, and so not part of a change. */
  get paths(): string[] {
    const { scratchpad, links = {} } = this.layout;
    const notes = scratchpad && !scratchpad.startsWith('../') ? [scratchpad] : [];
    return [...new Set([...this.#held.keys(), ...Object.values(links), ...notes])];
  }

  get context(): string | undefined {
    const path = this.#contextPath(this.#state.progress.context?.file);
    return path && (this.#extras.get(path) ?? this.#held.get(path))?.toString();
  }

  /** The iterations so far. Those of a prompt are never saved. */
  pastIterations(): StoredIteration[] {
    const { plan } = this.layout;
    return plan === undefined ? parseIterations(this.#state.iterations, '') : readIterations(this.root, plan);
  }

  /** Changes the state in memory; `save` writes it. Tells whether it changed anything. */
  apply(entry: Entry): boolean {
    const before = this.#state;
    this.#state = applyEntry(before, entry);
    if (this.#state === before) return false;

    const context = entry.kind === 'context' && this.#contextPath(entry.file);
    if (context) this.#extras.set(context, Buffer.from(entry.text));
    const { ownContract = '' } = this.layout;
    const contract = entry.kind === 'pause' && entry.contract && this.#held.get(ownContract);
    if (contract) this.#extras.set(ownContract, setPaused(contract, true));
    return true;
  }

  /** Says whether an open phase is being worked on, where the plan has a word for that. */
  mark(key: string, mark: Exclude<Mark, 'done'>): void {
    if (!this.#state.plan.phases.some((phase) => phase.key === key && !phase.done)) return;
    const plan = markPhase(this.#state.plan, key, mark);
    if (plan !== this.#state.plan) this.adoptPlan(plan);
  }

  /** Takes and writes a plan that was edited. */
  adoptPlan(plan: Plan): void {
    this.#state = { ...this.#state, plan, progress: alignWithPlan(this.#state.progress, plan) };
    if (this.layout.plan !== undefined) this.put(this.layout.plan, plan.bytes);
  }

  /** Makes a file hold these bytes, now and from now on. */
  put(path: string, bytes: Buffer | undefined): void {
    if (bytes) replaceFile(join(this.root, path), bytes);
    else rmSync(join(this.root, path), { force: true });
    this.#held.set(path, bytes);
  }

  /** Takes back every edit that was not adopted. */
  restore(): void {
    for (const [path, held] of this.#held) {
      const found = readIfPresent(join(this.root, path));
      if (found && held ? !found.equals(held) : found !== held) this.put(path, held);
    }
  }

  /** Writes the files that differ. The plan comes last, so that a failed write never leaves a false tick. */
  save(lastCommit?: string): void {
    const planPath = this.layout.plan;
    if (planPath === undefined) return;
    const files = stateFilesOf(planPath);
    const { plan, failure, lessons, log, iterations } = this.#state;
    const progress = { ...this.#state.progress, ...(lastCommit && { last_commit: lastCommit }) };
    const write = (path: string, bytes: Buffer): void => {
      if (!this.#held.get(path)?.equals(bytes)) this.put(path, bytes);
    };

    for (const [path, bytes] of this.#extras) write(path, bytes);
    this.#extras.clear();
    if (iterations) this.#append(files.iterations, iterations);
    // Where the log cannot be written, the next save must not repeat these.
    this.#state = { ...this.#state, iterations: '' };
    if (log) this.#append(files.log, log, LOG_HEADER);
    this.#state = { ...this.#state, progress, ...NOTHING_UNSAVED };
    if (lessons !== this.#lessonsOnDisk(files.lessons)) write(files.lessons, Buffer.from(lessons));
    if (failure) write(files.failure, Buffer.from(formatJson(failure)));
    write(files.progress, Buffer.from(formatJson(progress)));
    write(planPath, plan.bytes);
    for (const [copy, bytes] of this.#copies()) write(copy, bytes);
  }

  #read(path: string, known: Plan | undefined): State {
    const files = stateFilesOf(path);
    const file = join(this.root, path);
    // The plan's reader has the better words for a folder that was named as the plan.
    const bytes = existsSync(file) && statSync(file).isDirectory() ? undefined : this.#hold(path);
    const stored = this.#hold(files.progress);
    const { progress, fault } = parseProgress(stored, files.progress);
    const tag = this.layout.planTag ?? progress.plan_tag;
    const plan = known && bytes?.equals(known.bytes) ? known : readPlan(file, path, tag);
    if (stored && fault) {
      const copy = posix.join(files.folder, 'kept', `progress-${digest(stored.toString(), 8)}.json`);
      this.#extras.set(copy, stored);
      this.#hold(copy);
      this.warnings.push(
        `${files.progress} ${fault}. Ralph rebuilds it from the plan, and keeps the old one as ${copy}.`,
      );
    }
    const context = this.#contextPath(progress.context?.file);
    if (context) this.#hold(context);
    for (const each of [files.log, files.iterations, files.lessons, files.failure]) this.#hold(each);
    if (isNewPlan(progress, plan)) {
      this.earlier = progress;
      const fresh = alignWithPlan({ ...newProgress(new Date()), settings: progress.settings }, plan);
      return { plan, progress: fresh, lessons: lessonsToKeep(this.#lessonsOnDisk(files.lessons)), ...NOTHING_UNSAVED };
    }
    return {
      plan,
      progress: alignWithPlan(progress, plan),
      failure: parseFailure(this.#held.get(files.failure), files.failure),
      lessons: this.#lessonsOnDisk(files.lessons),
      ...NOTHING_UNSAVED,
    };
  }

  /** Once the plan's folder has moved, and until the run stops, its files stand in both places. */
  #copies(): [path: string, bytes: Buffer][] {
    const { moved } = this.#state.progress;
    if (!moved || [moved.from, moved.to].some((folder) => !isInside(this.root, join(this.root, folder)))) return [];
    return [...this.#held].flatMap(([path, bytes]): [string, Buffer][] =>
      bytes && pathAfter(moved, path) !== path ? [[pathAfter(moved, path), bytes]] : [],
    );
  }

  #append(path: string, text: string, header = ''): void {
    const before = this.#held.get(path) ?? Buffer.from(header);
    // An editor may have dropped the last line break.
    const lineBreak = before.length > 0 && before.at(-1) !== 0x0a ? '\n' : '';
    this.put(path, Buffer.concat([before, Buffer.from(lineBreak + text)]));
  }

  #hold(path: string): Buffer | undefined {
    const bytes = readIfPresent(join(this.root, path));
    this.#held.set(path, bytes);
    return bytes;
  }

  #lessonsOnDisk(path: string): string {
    return decode(this.#held.get(path) ?? Buffer.alloc(0)).text;
  }

  #contextPath(file: string | undefined): string | undefined {
    const { plan } = this.layout;
    return plan && file && posix.join(stateFilesOf(plan).folder, 'context', posix.basename(file));
  }
}
