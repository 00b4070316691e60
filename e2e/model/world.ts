import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { plannedRepository } from '../../tools/fixtures/loop.js';
import { originOf, type Origin } from '../../tools/fixtures/remote.js';
import type { Repository } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { PROGRAMS, RULES, type Act, type Deed } from './actors.js';

export const PHASES = ['Phase1', 'Phase2', 'Phase3'];

/** What happens during one run, by the number of the run's step. */
export interface Schedule {
  acts: { step: number; act: Act }[];
  kill?: { step: number; how: 'before' | 'during' | 'together'; ms: number };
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
  readonly stage = folderWith(PROGRAMS);
  readonly origin: Origin = originOf(
    plannedRepository(PHASES, { '.gitignore': RULES, settings: 'shared', notes: 'shared' }),
  );
  readonly repo: Repository = this.origin.clone([], this.origin.env);
  readonly colleague: Repository = this.origin.clone([], this.origin.env);
  readonly #flags: string[];

  constructor(flags: string[], deeds: Deed[]) {
    this.#flags = flags;
    this.setDeeds(deeds);
    this.repo.git('update-index', '--assume-unchanged', 'settings');
    this.act('updates ignored files');
    this.act('edits an overlooked file');
  }

  get env(): Record<string, string> {
    const { stage, repo, colleague } = this;
    return {
      ...repo.env,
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
    this.tell(output.replace(/^/gm, '  | '));
    return { wasKilled: signal === 'SIGKILL', code, output };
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
