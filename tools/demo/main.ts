/**
 * Makes a small workspace, installs the packed package in it, and runs Ralph there.
 *
 *     npm run demo                     with prepared edits in place of a model
 *     npm run demo -- --agent=claude   with a real agent. Any option of the loop may follow
 */
import { copyFileSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { styleText } from 'node:util';
import { execa } from 'execa';
import type { Diagnosis } from '../../packages/runtime/src/commands/doctor.js';
import { scriptedAgent } from '../fixtures/agent.js';
import { writeFiles } from '../fixtures/folder.js';
import { packRalph } from '../pack.js';
import { REPLAY } from './replay.js';
import { DEMO_NX_VERSION, PLAN, SHOP } from './shop.js';

const flags = process.argv.slice(2);
const replayed = !flags.some((flag) => /^--(agent|agent-command|acp-command)(=|$)/.test(flag));
const root = realpathSync(mkdtempSync(join(tmpdir(), 'ralph-demo-')));

// `npm run` leaves variables that would point the workspace's npm back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(package_|lifecycle_|config_local_prefix)|INIT_CWD)/i.test(name),
  ),
);
if (replayed) {
  const { command, folder } = scriptedAgent(REPLAY);
  Object.assign(env, { RALPH_AGENT_COMMAND: command, RALPH_SANDBOX_WRITE: folder });
}
const inShop = execa({ cwd: root, env, extendEnv: false, preferLocal: true, localDir: root });

console.log(
  replayed
    ? 'The agent in this demo replays prepared edits, so it needs no account. Nx, git, the tests and Ralph are real.\n' +
        'For a real agent: npm run demo -- --agent=claude'
    : 'This demo runs a real agent, on your account.',
);

heading(`Making a workspace in ${root}: app uses cart, which uses money`);
writeFiles(root, SHOP);
copyFileSync(await packRalph(), join(root, 'nx-ralph.tgz'));
await show(
  'npm',
  'install',
  '--save-dev',
  '--no-audit',
  '--no-fund',
  `nx@${DEMO_NX_VERSION}`,
  'ralph@file:nx-ralph.tgz',
);
await inShop`git init --quiet --initial-branch=main`;
await inShop`git add --all`;
await inShop`git -c user.name=demo -c user.email=demo@example.invalid commit --quiet --no-gpg-sign --no-verify -m ${'Start the shop'}`;

heading('Setting Ralph up');
await show('nx', 'g', 'ralph:init', '--project=app');

heading('Writing the plan, apps/app/PRD.md');
writeFiles(root, { 'apps/app/PRD.md': PLAN });
console.log(PLAN.trimEnd());

// Prepared edits are harmless. A real agent gets the sandbox, unless the flags say otherwise.
if (replayed && !flags.includes('--sandbox')) {
  const { stdout } = await inShop({ reject: false })`ralph doctor --json`;
  const { diagnoses } = JSON.parse(stdout) as { diagnoses: Diagnosis[] };
  const fault = diagnoses.find(({ topic, status }) => topic === 'sandbox' && status === 'fault');
  if (fault) {
    heading('This demo runs without the sandbox, and so without mutants');
    console.log(`${fault.message}\n${fault.remedy}`);
    flags.push('--no-sandbox');
  }
}

heading(
  `Running the loop${replayed ? '. In phase 2, watch Ralph refuse a change to money that breaks cart, and then a weakened test that hides it' : ''}`,
);
await show('nx', 'run', 'app:ralph', ...flags);

heading('What was committed');
await show('git', '--no-pager', 'log', '--oneline', '--reverse');
console.log(`\nThe workspace is yours to explore or delete: ${root}`);

function heading(text: string): void {
  console.log(`\n${styleText('bold', `== ${text}`)}\n`);
}

/** Runs a command in view. The demo ends at the first that fails. */
async function show(program: string, ...args: string[]): Promise<void> {
  console.log(styleText('dim', `$ ${[program, ...args].join(' ')}`));
  const { failed, exitCode, shortMessage } = await inShop({ stdio: 'inherit', reject: false })(program, args);
  if (!failed) return;
  console.error(`\n${shortMessage}\nThe workspace is in ${root}.`);
  process.exit(exitCode ?? 1);
}
