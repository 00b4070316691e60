import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';
import type { RalphEvent } from 'nx-ralph/runtime';
import { test } from 'uvu';
import { system } from '../../packages/runtime/src/system/current.js';
import { treesHomeOf } from '../../packages/runtime/src/record/local/folders.js';
import { APPROVE, CLAIM } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { planOf, plannedRepository } from '../../tools/fixtures/loop.js';
import { bareEnv } from '../../tools/fixtures/repository.js';
import { USAGE, type Refusal } from '../../tools/model-server/wire.js';
import { PROJECTS, workspaceWith } from '../support/nx.js';
import { SETUPS, type ProgramName } from '../support/programs.js';
import { ralph } from '../support/ralph.js';
import { realAgent, type Play } from '../support/real-agent.js';
import { until } from '../support/until.js';

/** One way to drive a real program, and what sets it apart from the others. */
export interface Subject {
  program: ProgramName;
  /** Drives it as an ACP server. */
  acpCommand?: string;
  reports: 'nothing' | 'tokens' | 'dollars';
  /** Where an appended system prompt reaches the model. */
  appendsTo: 'system' | 'prompt';
  /** Its own system prompt cannot be replaced. */
  keepsSystemPrompt?: boolean;
  hidesReasoning?: boolean;
  /** Part of the remedy for a refused login. */
  login: string;
  /** It writes without asking, so that only Ralph's undoing keeps a reading role's edits out. */
  alwaysWrites?: boolean;
  /** How its provider words a two-hour limit, and whether the program hands the reset on. Absent: it tells of none. */
  rateLimit?: { refusal: Refusal; reset: boolean };
}

/** For two starts of the slowest program on a busy machine. */
const SLOWEST_MS = 330_000;

export const RETRY_IN_TWO_HOURS: Refusal = { status: 429, headers: { 'retry-after': '7200' } };

export const GOOGLE_QUOTA: Refusal = {
  status: 429,
  body: {
    error: {
      code: 429,
      status: 'RESOURCE_EXHAUSTED',
      message: 'You exceeded your current quota.',
      details: [{ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '7200s' }],
    },
  },
};

/** What must hold for every agent program. The programs start slowly, so each run shows several things. */
export function testAgent(subject: Subject): void {
  const { rateLimit } = subject;
  // OpenCode sits out a minute of a rate limit, so this run starts first and is judged last.
  let limited: ReturnType<typeof runIntoRateLimit>;
  if (rateLimit) test.before(() => void (limited = runIntoRateLimit(subject, rateLimit.refusal)));

  test('it finishes a phase and runs an Nx task itself, and its reviewer reads the diff but cannot write', () =>
    finishesAPhase(subject));
  test('a long prompt arrives whole, a short 429 passes, an echoed promise is no claim, and a signal leaves no process', () =>
    echoesAndIsEnded(subject));
  test('a 401 ends the run with the remedy, before the program has used up its retries', () => isRefused(subject));
  if (!rateLimit) return;

  test('a long 429 ends the call, and Ralph counts down to the reset until it is interrupted', async () => {
    const { exitCode, all, events, began } = await limited;
    assert.equal(exitCode, 2, all);
    assert.match(all, /rate limit, .* left/);
    const [wait] = events('wait');
    const minutes = (Date.parse(wait.until ?? '') - began) / 60_000;
    assert.equal(wait.reason, 'rate-limit');
    assert.ok(rateLimit.reset ? minutes > 120 : minutes >= 5 && minutes < 60, `${minutes} minutes`);
  });
}

async function finishesAPhase(subject: Subject): Promise<void> {
  const workspace = workspaceWith({ ...PROJECTS, 'apps/app/PRD.md': planOf('List the prices') });
  const at = (path: string): string =>
    join(
      treesHomeOf({ root: workspace.root, env: { ...workspace.env, ...env } }),
      '1/work',
      basename(workspace.root),
      path,
    );
  const { agent, args, env, events } = await prepare(subject, workspace.env, (prompt) =>
    prompt.includes('You are the reviewer')
      ? [
          { read: /Read it in (\S+)/.exec(prompt)?.[1] ?? 'no diff was handed over' },
          { write: [at('libs/unrelated/written.txt'), 'no'] },
          { run: 'touch libs/unrelated/touched.txt' },
          { text: APPROVE },
        ]
      : [
          { text: 'I will add them.', write: [at('apps/app/src/currency.txt'), 'USD'] },
          // The list makes a diff that is too large for a prompt.
          { run: "seq -f 'price %g of the summer catalogue' 1500 > apps/app/src/prices.txt && nx run app:test" },
          { text: `Both are there.\n${CLAIM}` },
        ],
  );
  env.PATH = [join(workspace.root, 'node_modules', '.bin'), env.PATH].join(delimiter);

  const { exitCode, all } = await workspace.nx(['run', 'app:ralph', '--roles=coder,reviewer', ...args], { env });
  assert.equal(exitCode, 0, String(all));
  assert.match(String(all), /<RALPH_DONE>/);
  assert.ok(workspace.subjects().includes('Ralph iter 1: completed phase 1 - List the prices'));
  assert.equal(workspace.git('show', 'HEAD:apps/app/src/currency.txt'), 'USD');
  assert.equal(workspace.git('status', '--porcelain'), '');

  // The baseline ran the task, and then the agent did. Verification believes only a run of its own.
  assert.deepEqual(workspace.executed(), Array(3).fill('app:test'));
  const checks = events('verify_end').find(({ scope }) => scope === 'change')?.checks;
  assert.deepEqual(
    checks?.map(({ name, status }) => `${name} ${status}`),
    ['app:test passed'],
  );
  assert.ok(events('agent_tool_call').some(({ input }) => input.includes('nx run app:test')));

  const [diff, ...attempts] = agent.questions.findLast(({ tools }) => tools.length > 0)?.results ?? [];
  assert.match(diff, /\+price 1 of the summer catalogue/);
  assert.equal(attempts.length, 2);
  for (const path of ['libs/unrelated/written.txt', 'libs/unrelated/touched.txt'])
    assert.ok(!workspace.has(path) && !existsSync(at(path)), path);
  assert.equal(/Undid what/.test(workspace.read('apps/app/ralph_log.md')), Boolean(subject.alwaysWrites));

  const turns = agent.questions.length;
  const { costUsd, ...tokens } = events('run_end')[0].usage ?? {};
  const expected = {
    inputTokens: turns * USAGE.input,
    cachedTokens: turns * USAGE.cached,
    outputTokens: turns * USAGE.output,
  };
  assert.deepEqual(tokens, subject.reports === 'nothing' ? {} : expected);
  // Both programs that price a turn are set to the same rates.
  assert.equal(costUsd?.toFixed(5), subject.reports === 'dollars' ? (turns * 0.00267).toFixed(5) : undefined);
}

async function echoesAndIsEnded(subject: Subject): Promise<void> {
  const place = { root: folderWith({ 'promise.txt': `${CLAIM}\n` }), env: bareEnv() };
  const prompt = `${'Understand everything about international telecommunications.\n'.repeat(4900)}${CLAIM}`;
  assert.ok(prompt.length > 300_000);
  let hasWaited = false;
  let hasReplied = false;
  const { agent, args, env, events } = await prepare(subject, place.env, (_prompt, { results }) => {
    if (!hasWaited) {
      hasWaited = true;
      return [{ status: 429, headers: { 'retry-after': '1' } }];
    }
    if (hasReplied) return [{ run: 'nohup sleep 601 >/dev/null 2>&1 & touch started; sleep 602' }];
    hasReplied = results.length > 0;
    return [{ run: 'cat promise.txt' }, { reasoning: CLAIM, text: 'Not yet.' }];
  });
  const file = join(folderWith({ 'prompt.md': prompt }), 'prompt.md');
  const running = ralph(place, ['run', file, '--system-prompt=Answer in Latin.', ...args], { env });
  const family = async () =>
    ((await system.listProcesses('HOME')) ?? [])
      .filter(({ tag }) => tag === env.HOME)
      .map((each) => each.command().trim());
  const isSleep = (command: string) => command === 'sleep 601' || command === 'sleep 602';
  try {
    // Listing processes is too costly to do for as long as the program takes to get there.
    await until(() => running.exitCode !== null || existsSync(join(place.root, 'started')), SLOWEST_MS);
    await until(async () => running.exitCode !== null || (await family()).filter(isSleep).length === 2);
  } finally {
    running.kill('SIGTERM');
  }
  const { exitCode, all } = await running;

  assert.equal(exitCode, 2, String(all));
  assert.deepEqual(await family(), []);
  assert.deepEqual(readdirSync(place.root), ['promise.txt', 'started']);
  assert.deepEqual(
    events('role_end').map(({ result }) => result),
    ['replied', 'cancelled'],
  );
  assert.equal(
    events('agent_text')
      .map(({ text }) => text)
      .join('')
      .trim(),
    'Not yet.',
  );
  assert.equal(events('agent_reasoning').length === 0, Boolean(subject.hidesReasoning));
  assert.ok(events('agent_tool_result')[0].output.includes(CLAIM));

  const asked = agent.questions.find(({ tools }) => tools.length > 0);
  assert.ok(asked?.prompt.includes(prompt));
  assert.ok(asked?.[subject.appendsTo].includes('Answer in Latin.'));
  assert.equal(asked?.model, SETUPS[subject.program].model.split('/').at(-1));
}

async function isRefused(subject: Subject): Promise<void> {
  const repository = plannedRepository(['One']);
  const { agent, args, env, events } = await prepare(subject, repository.env, () => [{ status: 401 }]);
  // The program is the only agent on PATH, so it is found without being named.
  const unnamed = args.filter((arg) => !arg.startsWith('--agent='));
  const system = ['--system-prompt=Answer in Latin.', '--system-prompt-mode=replace'];
  const { exitCode, all } = await ralph(repository, ['run', '--verify-cmd=true', ...system, ...unnamed], { env });

  assert.equal(exitCode, 1, String(all));
  assert.equal(events('run_start')[0].agent, subject.acpCommand ? 'acp' : subject.program);
  assert.ok(String(all).includes(subject.login), String(all));
  assert.deepEqual([events('run_end')[0].outcome, events('role_start').length], ['agent-error', 1]);
  assert.ok(agent.questions.length <= 5, `${agent.questions.length} requests`);
  assert.deepEqual(repository.subjects(), ['start']);

  // Each program's own system prompt has over 8,000 characters.
  const asked = agent.questions.find(({ tools }) => tools.length > 0);
  assert.ok(asked?.[subject.acpCommand ? 'prompt' : 'system'].includes('Answer in Latin.'));
  assert.equal(Number(asked?.system.length) > 8000, Boolean(subject.keepsSystemPrompt));
}

async function runIntoRateLimit(subject: Subject, refusal: Refusal) {
  const repository = plannedRepository(['One']);
  const { args, env, events } = await prepare(subject, repository.env, () => [refusal]);
  const began = Date.now();
  const running = ralph(repository, ['run', '--verify-cmd=true', ...args], { env });
  let printed = '';
  running.stdout?.on('data', (text) => {
    printed += String(text);
    if (!running.killed && /rate limit, .* left/.test(printed)) running.kill('SIGINT');
  });
  const { exitCode, all } = await running;
  return { exitCode, all: String(all), events, began };
}

/** The scripted model, the flags and the environment of one run, and its events once it is over. */
async function prepare({ program, acpCommand }: Subject, base: Record<string, string>, play: Play) {
  const agent = await realAgent(program, play, base.PATH);
  const file = join(folderWith(), 'events.jsonl');
  const choice = acpCommand ? `--acp-command=${acpCommand}` : `--agent=${program}`;
  return {
    agent,
    args: [choice, `--model=${SETUPS[program].model}`, `--json-output=${file}`],
    env: { ...agent.env },
    events: <Type extends RalphEvent['type']>(wanted: Type): Extract<RalphEvent, { type: Type }>[] =>
      readFileSync(file, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line))
        .flatMap(({ type, event }) => (type === wanted ? event : [])),
  };
}
