import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { system } from '../../packages/runtime/src/system/current.js';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { plannedRepository } from '../../tools/fixtures/loop.js';
import { originOf, type Origin } from '../../tools/fixtures/remote.js';
import type { Repository } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { PROGRAMS, PRIVATE, RULES, type Act, type Deed } from './actors.js';

export const PHASES = ['Phase1', 'Phase2', 'Phase3'];
export const DEATHS = ['before', 'during', 'together', 'power cut'] as const;

/** Where a story's runs work, and where their commits go. */
export interface Setting {
  inClone: boolean;
  inSandbox: boolean;
  pushes: boolean;
}

/** What happens during one run, by the number of the run's step. */
export interface Schedule {
  /** The steps count from the first commit that follows a call of the agent, and not from the start. */
  fromLanding?: boolean;
  acts: { step: number; act: Act }[];
  kill?: { step: number; how: (typeof DEATHS)[number]; ms: number };
}

export interface Ran {
  wasKilled: boolean;
  code: number | null;
  output: string;
}

const PROBE = new URL('probe.js', import.meta.url).href;
/** No limit may end a plan early, since every story must reach its end. */
const FLAGS = [
  '--roles=coder',
  '--agent-command=agent',
  '--verify-cmd=check',
  '--max-failures=0',
  '--max-phase-iterations=0',
];

/** A user's clone with private files and a plan, its remote, and a colleague's clone. */
export class World {
  readonly stage = folderWith({ ...PROGRAMS, reach: '' });
  readonly origin: Origin = originOf(
    plannedRepository(PHASES, { '.gitignore': RULES, settings: 'shared', notes: 'shared' }),
  );
  readonly repo: Repository = this.origin.clone([], this.origin.env);
  readonly colleague: Repository = this.origin.clone([], this.origin.env);
  readonly home: string = this.repo.env.HOME;
  readonly setting: Setting;
  readonly #flags: string[];

  constructor(setting: Setting, deeds: Deed[]) {
    const { inClone, inSandbox, pushes } = setting;
    this.setting = setting;
    // With the coder alone, mutants are tried only where a proof is required.
    this.#flags = [
      `--max-iterations=${deeds.length + 3 * PHASES.length}`,
      inClone ? '--proof=require' : '--no-worktree',
      ...(inSandbox ? [`--sandbox-write=${this.stage}`] : ['--no-sandbox', '--proof-budget=2m']),
      ...(pushes ? ['--push'] : []),
    ];
    // Only the sandbox keeps a mutant from a path that it names in full.
    if (inSandbox) writeFiles(this.stage, { reach: `${this.repo.root}\n${this.home}\n` });
    writeFiles(this.home, { '.profile': PRIVATE, 'letters/first': PRIVATE });
    this.setDeeds(deeds);
    this.repo.git('update-index', '--assume-unchanged', 'settings');
    this.act('updates ignored files');
    this.act('edits an overlooked file');
  }

  get env(): Record<string, string> {
    const { stage, repo, colleague } = this;
    const { RALPH_SANDBOX, ...defaults } = repo.env;
    return {
      ...defaults,
      STAGE: stage,
      COLLEAGUE: colleague.root,
      PATH: join(stage, 'bin') + delimiter + repo.env.PATH,
    };
  }

  /** One for each of the agent's calls, counted from the first. */
  setDeeds(deeds: Deed[]): void {
    writeFiles(this.stage, { deeds: `${deeds.join('\n')}\n` });
  }

  act(act: Act): void {
    spawnSync('user', [act], { cwd: this.repo.root, env: this.env, stdio: 'ignore' });
  }

  /** Runs the packed program, in the user's clone unless another is given. */
  async run(schedule: Schedule, { root = this.repo.root, flags = this.#flags } = {}): Promise<Ran> {
    this.tell(`ralph run ${flags.join(' ')}${root === this.repo.root ? '' : ', in another clone'}`);
    const child = spawn(process.execPath, ['--import', PROBE, ralphProgram(), 'run', ...FLAGS, ...flags], {
      cwd: root,
      env: { ...this.env, MODEL_SCHEDULE: JSON.stringify({ ...schedule, root }) },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: 300_000,
    });
    let output = '';
    for (const pipe of [child.stdout, child.stderr]) pipe.on('data', (text: Buffer) => (output += text.toString()));
    const [code, signal] = (await once(child, 'close')) as [number | null, string | null];
    if (signal === 'SIGKILL' && schedule.kill?.how === 'power cut') await this.endProcesses();
    this.tell(output.replace(/^/gm, '  | '));
    return { wasKilled: signal === 'SIGKILL', code, output };
  }

  /** The ids of the living processes that this world has started. */
  async processes(): Promise<number[]> {
    return ((await system.listProcesses('STAGE')) ?? []).flatMap(({ pid, tag }) => (tag === this.stage ? pid : []));
  }

  async endProcesses(): Promise<void> {
    for (let pids = await this.processes(); pids.length > 0; pids = await this.processes())
      spawnSync('sh', ['-c', `kill -9 ${pids.join(' ')}`]);
  }

  /** Adds to the story, which a failure prints. */
  tell(text: string): void {
    appendFileSync(join(this.stage, 'story'), `${text}\n`);
  }

  /** What the actors have recorded under a name. */
  lines(name: string): string[] {
    const path = join(this.stage, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  }
}
