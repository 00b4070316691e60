import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execa, type Options } from 'execa';
import { test } from 'uvu';
import type { RalphEvent } from '../../packages/runtime/src/events.js';
import { system } from '../../packages/runtime/src/system/current.js';
import { scriptedAgent, type ScriptedAgent, type Step } from '../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { repositoryAt, type Repository } from '../../tools/fixtures/repository.js';
import { installed } from '../support/install.js';
import { ralphProgram } from '../support/ralph.js';
import { until } from '../support/until.js';

export const DENO_FOLDER = join(installed({ deno: '2.9.6' }), 'node_modules', 'deno');
export const DENO = join(DENO_FOLDER, 'deno');

/** Shared by a file's tests, so that Deno compiles the package once. */
const DENO_ENV = { DENO_DIR: folderWith(), DENO_NO_UPDATE_CHECK: '1' };

export type Place = Pick<Repository, 'root' | 'env'>;
export type Ralph = (place: Place, args: string[], options?: Options) => ReturnType<typeof start>;

export interface Runtime {
  name: 'Node' | 'Deno';
  /** What stands before a script on the command line. */
  words: string[];
}

const RUNTIMES: Runtime[] = [
  { name: 'Node', words: [process.execPath] },
  { name: 'Deno', words: [DENO, 'run', '-A'] },
];

/** Declares a test once for Node and once for Deno. It gets the packed program on that runtime. */
export function testOnBoth(name: string, body: (ralph: Ralph, runtime: Runtime) => Promise<void>): void {
  for (const runtime of RUNTIMES) {
    const ralph: Ralph = (place, args, options) => start(place, [...runtime.words, ralphProgram(), ...args], options);
    test(`${runtime.name}: ${name}`, () => body(ralph, runtime));
  }
}

/** Starts any program in a fixture's own environment. It never rejects. */
export function start({ root, env }: Place, [file = '', ...args]: string[], options: Options = {}) {
  const child = execa(file, args, {
    cwd: root,
    extendEnv: false,
    all: true,
    reject: false,
    ...(options.input === undefined && { stdin: 'ignore' }),
    ...options,
    env: { ...DENO_ENV, ...env, ...options.env },
  });
  return child as typeof child & Promise<Finished>;
}

export interface Finished {
  exitCode?: number;
  stdout: string;
  stderr: string;
  all: string;
}

/** Waits for the program, and checks its exit code and that it showed no stack trace. */
export async function exits(code: number, running: PromiseLike<unknown>): Promise<Finished> {
  const finished = (await running) as Finished;
  assert.equal(finished.exitCode, code, finished.all);
  assert.doesNotMatch(finished.stderr, /^\s+at .*:\d+:\d+/m);
  return finished;
}

/** A folder that is no repository yet. */
export function plainFolder(files: Files = {}): Repository {
  return repositoryAt(folderWith(files));
}

export function planOf(...titles: string[]): string {
  return `# Plan\n\n${titles.map((title) => `- [ ] ${title}\n`).join('')}`;
}

/** A scripted coder, and the flags that make it the only role. */
export function coder(...steps: Step[]): ScriptedAgent & { flags: string[] } {
  const agent = scriptedAgent(steps);
  return { ...agent, flags: ['--agent-command', agent.command, '--roles=coder'] };
}

/** Holds an agent in the middle of its call until the test lets it go on. */
export function gate() {
  const folder = plainFolder();
  return {
    run: `cd "${folder.root}" && echo $$ > pid.new && mv pid.new pid && until [ -f open ]; do sleep 0.05; done`,
    async reached(running: PromiseLike<unknown>) {
      let ended: Finished | undefined;
      void running.then((finished) => (ended = finished as Finished));
      await until(() => folder.has('pid') || ended);
      assert.equal(ended?.all, undefined);
    },
    open: () => folder.write({ open: '' }),
    isHeld: () => system.isAlive(Number(folder.read('pid'))),
  };
}

/** The events in JSON Lines. */
export function eventsIn(lines: string): RalphEvent[] {
  return lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).event);
}
