import assert from 'node:assert/strict';
import { delimiter } from 'node:path';
import { test } from 'uvu';
import { APPROVE, CLAIM } from '../../tools/fixtures/agent.js';
import { plannedRepository } from '../../tools/fixtures/loop.js';
import { ralph } from '../support/ralph.js';
import { realAgent, type RealAgent } from '../support/real-agent.js';

const NO_CREDIT = {
  status: 400,
  body: {
    type: 'error',
    error: { type: 'invalid_request_error', message: 'Your credit balance is too low to access the API.' },
  },
};
const RUN = ['run', '--verify-cmd=true', '--proof=off'];

/** Claude keeps nothing in HOME for these tests, so the other's will do for both. */
function together(claude: RealAgent, other: RealAgent): Record<string, string> {
  return { ...claude.env, ...other.env, PATH: [claude.env.PATH, other.env.PATH].join(delimiter) };
}

test("Codex takes over Claude's half-done work when its credit runs out", async () => {
  const claude = await realAgent('claude', () => [{ run: 'echo half > a.txt' }, NO_CREDIT]);
  const codex = await realAgent('codex', () => [{ run: 'echo whole >> a.txt' }, { text: CLAIM }]);
  const repo = plannedRepository(['One']);
  const env = together(claude, codex);
  const { exitCode, all } = await ralph(
    repo,
    [...RUN, ...claude.args, '--roles=coder', '--fallback-agent=codex:scripted'],
    { env },
  );
  assert.equal(exitCode, 0, String(all));
  assert.equal(repo.git('show', 'HEAD:a.txt'), 'half\nwhole');
  assert.match(repo.read('ralph_log.md'), /codex:scripted takes over from claude, which has no credit/);
  assert.deepEqual(Object.keys(JSON.parse(repo.read('progress.json')).usageByAgent), ['claude', 'codex']);
  assert.match(String(all), /claude: .* tokens · \$.*\n {2}codex: .* tokens/);
  assert.match(String((await ralph(repo, ['log'])).all), /▸ Bash echo half[^]*▸ shell .*echo whole/);
});

test("Codex reviews Claude's work, which a background task does not hold up", async () => {
  const server = { name: 'Bash', input: { command: 'sleep 300', run_in_background: true } };
  const claude = await realAgent('claude', () => [{ call: server }, { run: 'echo hats > a.txt' }, { text: CLAIM }]);
  const codex = await realAgent('codex', () => [{ text: APPROVE }]);
  const args = [
    ...RUN,
    ...claude.args,
    '--roles=reviewer',
    '--role-agent=reviewer=codex:scripted',
    '--max-iterations=1',
  ];
  const { exitCode, all } = await ralph(plannedRepository(['One']), args, {
    env: together(claude, codex),
    timeout: 200_000,
  });
  assert.equal(exitCode, 0, String(all));
  assert.ok(claude.questions.every(({ prompt }) => !prompt.includes('You are the reviewer')));
  assert.deepEqual(
    codex.questions.map(({ model, prompt }) => [model, /reviewer[^]*\+hats/.test(prompt)]),
    [['scripted', true]],
  );
});

test("on GitHub, Gemini's shell gets Nx's and Ralph's variables, and none of the job's secrets", async () => {
  const gemini = await realAgent('gemini', () => [{ run: 'env | grep -v GEMINI > seen.txt' }, { text: CLAIM }]);
  const repo = plannedRepository(['One']);
  const env = {
    ...gemini.env,
    GITHUB_SHA: 'abc',
    CI: 'true',
    NX_DAEMON: 'false',
    NX_CLOUD_ACCESS_TOKEN: 'an-invented-token',
    DEPLOY: 'an-invented-token',
  };
  const { exitCode, all } = await ralph(repo, [...RUN, ...gemini.args, '--roles=coder'], { env });
  assert.equal(exitCode, 0, String(all));
  for (const name of ['NX_DAEMON', 'CI', 'AGENT_RALPH_TAG', 'RALPH_ROLE'])
    assert.match(repo.read('seen.txt'), new RegExp(`^${name}=`, 'm'));
  assert.doesNotMatch(repo.read('seen.txt'), /an-invented-token/);
});

test.run();
