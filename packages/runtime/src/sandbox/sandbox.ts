import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitEnvironment } from '../git/git.js';
import { GUARD_VARIABLE, safePath } from '../process/guarded.js';
import {
  DIRECT,
  stream,
  type Command,
  type Confining,
  type Env,
  type Launcher,
  type Started,
} from '../process/start.js';
import { fence } from '../text/fences.js';
import { entriesOf, isInside, removeAll } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { newId, startKeeper, type Connection } from './connection.js';
import { explain } from './denials.js';
import { briefing, describePolicy } from './describe.js';
import { nxVariables } from './nx.js';
import type { Policy } from './policy.js';
import { furnishHome, keepLogins } from './private-home.js';
import type { Denial, Question, Tools } from './protocol.js';
import { confinementOf, type Confinement } from './rules.js';
import { GO, startScript } from './script.js';
import { machineSockets } from './sockets.js';
import { cannotStart, findTools } from './system.js';
import { setUpFault, watchOutput } from './watch.js';

const MOST_DENIALS = 30;
const SET_UP_ATTEMPTS = 4;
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
    scratch: () => this.#folder,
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
  /** What takes each tree's fence down. */
  readonly #fences = new Map<string, () => void>();
  #keeper: Connection | undefined;
  #folder = '';
  #launches = 0;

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
    const parent = /^\/[\w./-]{1,34}$/.exec(this.env.TMPDIR ?? '')?.[0] ?? '/tmp';
    this.#folder = await this.#ask({ id: newId(), type: 'open', parent, tools: this.#tools });
    await stream(this, { purpose: 'reading-agent', file: 'true', cwd: this.policy.root, env: this.env });
  }

  async start(command: Command): Promise<Started> {
    if (command.purpose === 'remote' || command.purpose === 'signing') {
      const env = { ...command.env, [GUARD_VARIABLE]: this.env[GUARD_VARIABLE] };
      return DIRECT.start({ ...command, env: gitEnvironment({ root: command.cwd, env }) });
    }
    // Like any launcher, it answers a missing folder with a process that never started.
    if (!existsSync(command.cwd)) return DIRECT.start({ ...command, file: '/bin/false', shell: false });
    for (let attempt = 1; ; attempt++) {
      const child = await this.#launch(command);
      if (typeof child !== 'string') return child;
      // A socket or a file that was to be covered may have gone at just that moment.
      if (attempt === SET_UP_ATTEMPTS) throw cannotStart(child);
    }
  }

  /** Returns what the sandbox printed where it could not be set up. The command has then not run. */
  async #launch(command: Command): Promise<Started | string> {
    const id = newId();
    const launches = join(this.#folder, 'l');
    const own = join(launches, (this.#launches++).toString(36));
    const home = join(own, 'home');
    const lent = command.lent ?? [];
    const sockets = machineSockets(this.env).filter((path) => dirname(path) !== this.#folder);
    const confinement = confinementOf(this.policy, { ...command, lent: [own, ...lent] }, this.#folder, sockets);
    const { tree, rules, agent } = confinement;
    if (!this.#fences.has(tree)) this.#fences.set(tree, fence(tree, rules.hidden));
    const report = (denial: Denial): void => this.#report(denial, command, confinement);
    this.#listeners.set(id, report);

    const { bash } = this.#tools;
    const script = this.#prepare(command, confinement, { temporary: join(own, 't'), home });
    // Another process's home may hold its agent's sessions and settings.
    const apart = { ...rules, hidden: [...rules.hidden, launches], visible: [...rules.visible, own] };
    const inner = `exec ${shellWord(bash)} ${shellWord(script)}`;
    const wrapped = await this.#ask({ id, type: 'wrap', command: inner, rules: apart });
    const dropped = [...confinement.withheld, GUARD_VARIABLE, 'BASH_ENV'];
    const env = Object.fromEntries(Object.entries(command.env).filter(([name]) => !dropped.includes(name)));
    const args = ['--norc', '-c', `exec ${wrapped}`];
    const child = await DIRECT.start({
      ...command,
      file: bash,
      args,
      shell: false,
      env: { ...env, PATH: this.env.PATH },
    });

    const fault = await setUpFault(child);
    const stopWatching = watchOutput(child, { cwd: command.cwd, homes: [home, this.policy.home] }, confinement, report);
    const end = async (): Promise<void> => {
      await child.end();
      if (!this.#listeners.has(id)) return;
      await this.#keeper?.ask({ id, type: 'release' });
      this.#listeners.delete(id);
      await stopWatching();
      lent.forEach(keepOnlyFiles);
      keepLogins(home, this.policy.env, agent);
      remove(own);
    };
    if (fault !== undefined) return end().then(() => fault);
    child.stdin.write(GO);
    return { ...child, end };
  }

  /** Makes the folders that a command needs, and returns the script that starts it. */
  #prepare(
    command: Command,
    confinement: Confinement,
    { temporary, home }: Record<'temporary' | 'home', string>,
  ): string {
    const { tree, rules, agent, folders, links } = confinement;
    const { npmrc, root } = this.policy;
    for (const folder of [temporary, home, ...folders]) makeFolder(folder);
    // The user's Nx must find its cache under the real home, and the user's hook must not write into the void.
    const isUsers = command.purpose === 'user-hook' || (command.purpose === 'nx' && tree === root);
    const ofHome = isUsers ? {} : furnishHome(home, { ...command.env, HOME: this.policy.home }, rules, agent);
    const userconfig = join(home, '.npmrc');
    if (npmrc !== undefined) {
      rmSync(userconfig, { force: true });
      writeFileSync(userconfig, npmrc);
    }
    const env = {
      ...ofHome,
      ...confinement.env,
      ...nxVariables(),
      ...(npmrc !== undefined && { npm_config_userconfig: userconfig, NPM_CONFIG_USERCONFIG: userconfig }),
      PATH: command.env.PATH,
      TMPDIR: temporary,
      CLAUDE_CODE_TMPDIR: temporary,
      // Chromium does not start without a folder for its crash reports.
      CHROME_CONFIG_HOME: temporary,
      // Otherwise `git status` would try to write the index.
      GIT_OPTIONAL_LOCKS: '0',
    };
    const script = `${temporary}.sh`;
    writeFileSync(script, startScript(command, rules, { env, links, tools: this.#tools }));
    return script;
  }

  async #close(): Promise<void> {
    for (const takeDown of this.#fences.values()) takeDown();
    await this.#keeper?.close();
    if (this.#folder) remove(this.#folder);
  }

  #report(denial: Denial, { purpose, onDenial }: Command, { rules }: Confinement): void {
    const { what, remedy } = explain(denial, rules, this.policy);
    // A mutant may try anything. Its denial counts only where the real checks would have been allowed.
    const counts = purpose !== 'experiment' || this.policy.writable.some((path) => isInside(path, denial.subject));
    if (counts) onDenial?.({ sign: denial.sign ?? denial.subject, what, remedy });
    if (purpose === 'experiment' || this.#denied.has(remedy) || this.#denied.size >= MOST_DENIALS) return;
    this.#denied.set(remedy, what);
    this.#warn(`The sandbox did not let ${WHO[purpose] ?? 'a check'} ${what}. ${remedy}`);
  }

  async #ask(question: Question): Promise<string> {
    const answer = (await this.#keeper?.ask(question)) ?? { error: 'It was never opened.' };
    if ('text' in answer) return answer.text;
    throw cannotStart(answer.error);
  }
}

function remove(path: string): void {
  try {
    removeAll(path);
  } catch {
    // A temporary folder that stays is no reason to stop.
  }
}

function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // It is a file, or the program could not have made it outside the sandbox either.
  }
}

/** Ralph will read this folder with the user's rights, so a link in it could show what the sandbox hides. */
function keepOnlyFiles(folder: string): void {
  for (const entry of entriesOf(folder)) {
    if (entry.isDirectory()) keepOnlyFiles(join(folder, entry.name));
    else if (!entry.isFile()) rmSync(join(folder, entry.name), { force: true });
  }
}
