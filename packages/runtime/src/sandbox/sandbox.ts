import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { gitEnvironment } from '../git/settings.js';
import { Excerpt } from '../process/excerpt.js';
import { GUARD_VARIABLE, safePath } from '../process/guarded.js';
import { DIRECT, type Confining, type Launcher } from '../process/launcher.js';
import type { Command, Env, Started } from '../process/start.js';
import { stream } from '../process/stream.js';
import { entriesOf } from '../text/folders.js';
import { plain, shellWord } from '../text/words.js';
import { newId, startKeeper, type Connection } from './connection.js';
import { denialsSuggestedBy, explain } from './denials.js';
import { briefing, describePolicy } from './describe.js';
import { nxVariables } from './nx.js';
import type { Policy } from './policy.js';
import type { Denial, Question, Tools } from './protocol.js';
import { confinementOf, type Confinement } from './rules.js';
import { startScript } from './script.js';
import { cannotStart, findTools, missingLibrary } from './system.js';

const MOST_DENIALS = 30;
const WHO: Partial<Record<Command['purpose'], string>> = {
  agent: 'the agent',
  'reading-agent': 'the agent',
  nx: 'Nx',
  install: 'the install',
  commit: 'a commit hook',
  'user-hook': 'your hook',
};

/** A launcher that starts every process inside the sandbox, apart from Ralph's own signing and pushing. */
export class Sandbox implements Launcher {
  readonly sandbox: Confining = {
    describe: (agents) => describePolicy(this.policy, agents, this.env),
    briefing: () => briefing(this.policy, [...this.#denied.values()]),
    close: () => this.#close(),
  };
  readonly policy: Policy;
  /** For what runs outside. */
  readonly env: Env;
  readonly #tools: Tools;
  readonly #warn: (message: string) => void;
  readonly #listeners = new Map<string, (denial: Denial) => void>();
  /** What was denied, by its remedy. */
  readonly #denied = new Map<string, string>();
  #keeper: Connection | undefined;
  #folder = '';

  /** `env` is guarded. */
  constructor(policy: Policy, env: Env, warn: (message: string) => void) {
    this.policy = policy;
    this.env = { ...env, PATH: safePath(env) };
    this.#tools = findTools(this.env);
    this.#warn = warn;
  }

  /** Starts the sandbox and tries it. Where that fails, it raises the remedy. Close it either way. */
  async open(): Promise<void> {
    this.#keeper = await startKeeper(this.env, (id, denial) => this.#listeners.get(id)?.(denial));
    // It will hold sockets, whose paths must be short, and which the library does not quote.
    const parent = /^(\/[\w./-]{1,50})$/.exec(this.env.TMPDIR ?? '')?.[1] ?? '/tmp';
    this.#folder = await this.#ask({ id: newId(), type: 'open', parent, tools: this.#tools });

    let said = '';
    const trial = { purpose: 'reading-agent', file: 'exit 0', shell: true, cwd: this.policy.root } as const;
    const exit = await stream(this, { ...trial, env: this.env, onStderr: (text) => (said += text) });
    if (exit.code !== 0) throw cannotStart(exit.startError ?? (said || `It ended with ${exit.signal ?? exit.code}.`));
  }

  async #close(): Promise<void> {
    await this.#keeper?.close();
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true });
  }

  async start(command: Command): Promise<Started> {
    if (command.purpose === 'remote' || command.purpose === 'signing') {
      const env = { ...command.env, [GUARD_VARIABLE]: this.env[GUARD_VARIABLE] };
      return DIRECT.start({ ...command, env: gitEnvironment({ root: command.cwd, env }) });
    }
    const id = newId();
    const own = join(this.#folder, id.slice(0, 8));
    const confinement = confinementOf(this.policy, { ...command, lent: [own, ...(command.lent ?? [])] });
    const script = this.#prepare(command, confinement, own);
    const report = (denial: Denial): void => this.#report(denial, command, confinement);
    this.#listeners.set(id, report);

    const { bash } = this.#tools;
    const inner = `exec ${shellWord(bash)} ${shellWord(script)}`;
    const wrapped = await this.#ask({ id, type: 'wrap', command: inner, rules: confinement.rules });
    const dropped = [...confinement.withheld, GUARD_VARIABLE, 'BASH_ENV'];
    const child = await DIRECT.start({
      ...command,
      file: bash,
      args: ['--norc', '-c', `exec ${wrapped}`],
      shell: false,
      env: {
        ...Object.fromEntries(Object.entries(command.env).filter(([name]) => !dropped.includes(name))),
        PATH: this.env.PATH,
      },
    });
    const output = new Excerpt(32_768);
    // Whoever started the process decides when its output flows.
    for (const pipe of [child.stdout, child.stderr]) pipe.prependListener('data', (piece) => output.add(String(piece)));

    const end = async (): Promise<void> => {
      await child.end();
      if (!this.#listeners.has(id)) return;
      await this.#keeper?.ask({ id, type: 'release' });
      this.#listeners.delete(id);
      const { code = 0 } = await child.exited;
      denialsSuggestedBy(plain(output.toString()), code !== 0, confinement).forEach(report);
      command.lent?.forEach(keepOnlyFiles);
      // What it could not remove goes with the keeper's folder.
      await rm(own, { recursive: true, force: true }).catch(() => undefined);
    };
    return { ...child, end };
  }

  /** Makes the folders that a command needs, and returns the script that starts it. */
  #prepare(command: Command, confinement: Confinement, own: string): string {
    const temporary = join(own, 'tmp');
    for (const folder of [temporary, ...confinement.folders]) makeFolder(folder);
    const { npmrc } = this.policy;
    const userconfig = join(own, 'npmrc');
    if (npmrc !== undefined) writeFileSync(userconfig, npmrc);
    const env = {
      ...this.policy.env,
      ...nxVariables(),
      ...(npmrc !== undefined && { npm_config_userconfig: userconfig, NPM_CONFIG_USERCONFIG: userconfig }),
      PATH: command.env.PATH,
      TMPDIR: temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      // Otherwise `git status` would try to write the index.
      GIT_OPTIONAL_LOCKS: '0',
      // Node's `fetch` goes through a proxy only when it is told to.
      NODE_USE_ENV_PROXY: '1',
    };
    const script = join(own, 'start');
    writeFileSync(script, startScript(command, confinement, { env, tools: this.#tools }));
    return script;
  }

  #report(denial: Denial, { purpose }: Command, { rules }: Confinement): void {
    const { what, remedy } = explain(denial, rules, this.policy);
    if (this.#denied.has(remedy) || this.#denied.size >= MOST_DENIALS) return;
    this.#denied.set(remedy, what);
    this.#warn(`The sandbox did not let ${WHO[purpose] ?? 'a check'} ${what}. ${remedy}`);
  }

  async #ask(question: Question): Promise<string> {
    const answer = (await this.#keeper?.ask(question)) ?? { error: 'It was never opened.', code: undefined };
    if ('text' in answer) return answer.text;
    throw answer.code === 'ERR_MODULE_NOT_FOUND' ? missingLibrary(this.policy.root) : cannotStart(answer.error);
  }
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // With a read-only home, the program could not have made it outside the sandbox either.
  }
}

/** Ralph will read this folder with the user's rights, so a link in it could show what the sandbox hides. */
function keepOnlyFiles(folder: string): void {
  for (const entry of entriesOf(folder)) {
    if (entry.isDirectory()) keepOnlyFiles(join(folder, entry.name));
    else if (!entry.isFile()) rmSync(join(folder, entry.name), { force: true });
  }
}
