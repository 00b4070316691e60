/** The names that the manual shows. A later release may add to them, and must not lose one. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { test } from 'uvu';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { bareEnv } from '../../tools/fixtures/repository.js';
import { PROJECT_ROOT } from '../../tools/pack.js';
import { installRalph } from '../support/install.js';

const LIBRARY = words(`
  run plan takeFeedback readStatus pauseLoops resumeLoops cancelLoops sendNote importIssues finishPlan guardTree
  diagnose writeReport printLog listAttempts showAttempt restoreAttempt RalphError`);

const TYPES = words('Agent Check Options RalphEvent RunRequest RunResult Status');

const EVENTS = words(`
  run_start run_end iteration_start iteration_end role_start role_end verify_start verify_end experiment_start
  experiment_end agent_text agent_reasoning agent_tool_call agent_tool_result commit notice wait progress`);

const COMMANDS = words(`
  init plan campaign import feedback run finish pause resume cancel note reset status report watch log attempts check guard
  doctor create-cron ci completion version`);

const GENERATORS = words('init campaign ci remove skill');

const OPTIONS = words(`
  --plan --plan-tag --project --changed-since --repair -m --max-iterations --max-phases --max-failures
  --max-phase-iterations --keep-going -t --timeout --iteration-timeout --idle-timeout --iteration-delay
  --stop-on-no-changes --stop-on-error --stall-after --max-cost --max-tokens --max-daily-cost --max-daily-tokens
  --working-dir --repo --dry-run --agent --agent-command --acp-command --agent-arg --role-agent --fallback-agent
  --model --effort --model-low --model-standard --model-thorough --roles --oracle-model --oracle-every
  --oracle-on-verify-fail --rate-limit-wait --promise --blocked-phrase --system-prompt --system-prompt-mode
  --carry-context --carry-context-max-runes --prompt-stack --plan-file --specs --verify-targets --closing-targets
  --verify-exclude --closing-projects
  --verify-cmd --retry-checks --fix-cmd --fix --verify --known-failing --allow-failing-checks --fresh
  --verify-timeout --verify-max-bytes --constraints --allow-check-changes --proof --proof-budget --auto-commit
  --auto-commit-message --commit-style --auto-commit-on-failure --auto-tag --diff-stat --worktree --concurrency
  --push --pr --sandbox --sandbox-host --sandbox-write --sandbox-hide --sandbox-env --streaming --log-level --json
  --json-output --log-file --webhook --webhook-timeout --checkpoint-file --on-complete --on-blocked --on-failure`);

/** The outcomes of each exit code. */
const EXITS = {
  0: words('done nothing-to-do paused max-phases dry-run'),
  1: words('failed agent-error stalled max-failures'),
  2: words('cancelled invalid'),
  3: words('timeout'),
  4: words('max-iterations budget'),
  5: words('blocked'),
};

const folder = folderWith({ 'package.json': { type: 'module' } });
installRalph(folder);
const root = join(folder, 'node_modules/ralph');
const { resolve } = createRequire(join(folder, 'package.json'));
const load = (entry: string) => import(pathToFileURL(resolve(entry)).href);

test('the library exports what the manual shows, and nothing else', async () => {
  const exported = Object.keys(await load('ralph/runtime'));
  assertHas(exported, LIBRARY);
  assertHas(readFileSync(join(PROJECT_ROOT, 'docs/library.md'), 'utf8').match(/(?<=`)\w+/g), exported);
});

test('its types compile, and name every event', async () => {
  writeFiles(folder, {
    'consumer.ts': `import type { ${TYPES.join()} } from 'ralph/runtime';
      export const events: RalphEvent['type'][] = ${JSON.stringify(EVENTS)};`,
  });
  const types = ['--types', 'node', '--typeRoots', join(PROJECT_ROOT, 'node_modules/@types')];
  await node(
    join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc'),
    '--noEmit',
    '--module',
    'nodenext',
    ...types,
    'consumer.ts',
  );
});

test('the program has every command', async () => {
  assertHas((await node(join(root, 'dist/ralph.js'), '--help')).match(/(?<=^ {2})[a-z-]+/gm), COMMANDS);
});

test('a run takes every option', async () => {
  const help = (await node(join(root, 'dist/ralph.js'), 'run', '--help')).replaceAll('[no-]', '');
  assertHas(help.match(/(?<=^ {2}|^ {2}-\S+, )-[\w-]+/gm), OPTIONS);
});

test('the plugin has its executor and every generator', () => {
  const namesOf = (kind: string) => Object.keys(JSON.parse(readFileSync(join(root, `${kind}.json`), 'utf8'))[kind]);
  assertHas(namesOf('executors'), ['loop']);
  assertHas(namesOf('generators'), GENERATORS);
});

test('every outcome keeps its exit code', async () => {
  const { EXIT_CODES } = await load('ralph/internal');
  for (const [code, outcomes] of Object.entries(EXITS))
    for (const outcome of outcomes) assert.equal(EXIT_CODES[outcome], Number(code), outcome);
});

function words(text: string): string[] {
  return text.trim().split(/\s+/);
}

async function node(...args: string[]): Promise<string> {
  return (await execa(process.execPath, args, { cwd: folder, env: bareEnv(), extendEnv: false })).stdout;
}

function assertHas(actual: readonly string[] | null, expected: readonly string[]): void {
  const missing = expected.filter((name) => !actual?.includes(name));
  assert.deepEqual(missing, [], `Missing: ${missing.join(', ')}`);
}

test.run();
