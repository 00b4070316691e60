import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { APPROVE_EACH, scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { TARBALL } from '../../tools/pack.js';
import { registryEnv } from '../support/consumer.js';
import { generatedWorkspace, library } from '../support/generated.js';
import type { Workspace } from '../support/nx.js';

const PLAN = `# Totals

- [ ] Add up prices
- [ ] Add tax
- [ ] Show euros
- [ ] Remove the old rounding
`;

const spec = (name: string, check: string): string =>
  `import { ${name} } from './${name}.js';\n\nit('${name}', () => {\n  ${check};\n});\n`;

/** What the workspace holds before the feature, beside what the generators wrote. */
const BEFORE = {
  'libs/cart/PRD.md': PLAN,
  'libs/money/src/index.ts': "export * from './lib/money.js';\nexport * from './lib/format.js';\n",
  'libs/money/src/lib/format.ts': 'export const format = (cents: number) => `${cents / 100} USD`;\n',
  'libs/money/src/lib/format.spec.ts': spec('format', 'expect(format(150)).toMatchSnapshot()'),
  'libs/money/src/lib/__snapshots__/format.spec.ts.snap':
    '// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`format 1`] = `"1.5 USD"`;\n',
  'libs/cart/src/lib/round.ts': 'export const round = (cents: number) => Math.round(cents);\n',
  'libs/cart/src/lib/round.spec.ts': spec('round', 'expect(round(1.4)).toBe(1)'),
  // It fails once after the file has appeared.
  'libs/cart/src/lib/network.spec.ts': `import { existsSync, rmSync } from 'node:fs';

it('reaches the server', () => {
  const outage = \`\${process.env['TASK_LOG']}.outage\`;
  const isDown = existsSync(outage);
  rmSync(outage, { force: true });
  expect(isDown).toBe(false);
});
`,
  '.hooks/pre-commit':
    '#!/bin/sh\ngit diff --cached --name-only --diff-filter=d | xargs -r npx prettier --check --ignore-unknown\n',
  '.hooks/commit-msg': '#!/bin/sh\n[ "$(head -1 "$1" | wc -c)" -le 100 ]\n',
};

const ASK = 'ralph check >> "$TASK_LOG.heard"';

/** The coder neither formats nor runs `nx sync`: each would have cost a refusal. */
function coderSteps(tarball: string) {
  const total = (imports: string, sum: string): string =>
    `import {format} from "@shop/money"\nimport {sum} from "tiny-sum"\n${imports}export const total = (prices: number[])=>format(${sum})\n`;
  return [
    {
      write: {
        'libs/cart/src/lib/total.ts': total('', 'sum(prices)'),
        'libs/cart/src/lib/total.spec.ts': spec('total', 'expect(total([100,100])).toMatch(/^2\\b/)'),
      },
      run: `npm pkg set 'dependencies.@shop/money=*' -w libs/cart && npm install ${tarball} -w libs/cart`,
    },
    {
      write: {
        'libs/cart/src/lib/gross.ts':
          'import {tax} from "@shop/tax"\nexport const gross = (price: number)=>`${price} plus ${tax()}`\n',
        'libs/cart/src/lib/gross.spec.ts': spec('gross', 'expect(gross(1)).toBe("1 plus tax")'),
      },
      run: `npx nx g ${library('tax').join(' ')} && npm pkg set 'dependencies.@shop/tax=*' -w libs/cart && npm install`,
    },
    {
      run: [
        `sed -i.old s/USD/EUR/ libs/money/src/lib/format.ts && rm libs/money/src/lib/*.old; ${ASK}`,
        `sed -i.old s/toMatchSnapshot/toBeDefined/ libs/money/src/lib/format.spec.ts && rm libs/money/src/lib/*.old; ${ASK}`,
        'git checkout libs/money/src/lib/format.spec.ts && (cd libs/money && npx vitest run -u) && touch "$TASK_LOG.outage"',
      ].join('; '),
    },
    { write: { 'libs/cart/src/lib/round.ts': null, 'libs/cart/src/lib/round.spec.ts': null } },
  ].map((step) => ({ ...step, run: `${step.run ?? 'true'} && ${ASK}` }));
}

/** A feature of four phases in a workspace that Nx generated takes two calls a phase and two to close, and no more. */
export async function buildFeature(): Promise<Workspace> {
  const workspace = await prepared();
  const agent = scriptedAgent({ coder: coderSteps(await packTinySum(workspace)), reviewer: [{ say: APPROVE_EACH }] });
  const args = [
    'run',
    '@shop/cart:ralph',
    `--agent-command=${agent.command}`,
    '--max-iterations=4',
    '--proof-budget=10s',
  ];
  const { exitCode, all } = await workspace.nx(args);
  assert.equal(exitCode, 0, String(all));

  const phase = ['coder', 'reviewer'];
  const roles = agent.calls().map(({ role }) => role);
  assert.deepEqual(roles, [...phase, ...phase, ...phase, ...phase, 'architect', 'deslop'], String(all));
  const heard = readFileSync(`${workspace.env.TASK_LOG}.heard`, 'utf8');
  assert.deepEqual(
    heard.match(/^Passed|money:test failed|weakens a check/gm),
    ['Passed', 'Passed', 'money:test failed', 'weakens a check', 'Passed', 'Passed'],
    heard,
  );
  assert.match(String(all), /@shop\/cart:test is flaky[^]*<RALPH_DONE>/);
  assert.match(workspace.read('libs/cart/tsconfig.lib.json'), /\.\.\/tax/);
  assert.match(workspace.read('libs/money/src/lib/__snapshots__/format.spec.ts.snap'), /EUR/);
  assert.equal(workspace.git('status', '--porcelain'), '');
  for (const check of [['format:check', '--all'], ['sync:check']]) await succeed(workspace.nx(check));
  return workspace;
}

async function prepared(): Promise<Workspace> {
  const workspace = generatedWorkspace();
  const { root, git } = workspace;
  const install = ['install', '--save-dev', `ralph@file:${TARBALL}`, '--prefer-offline', '--no-audit', '--no-fund'];
  await execa('npm', install, { cwd: root, env: registryEnv(), extendEnv: false });
  workspace.write(BEFORE);
  await succeed(workspace.nx(['g', 'ralph:init']));
  for (const hook of ['pre-commit', 'commit-msg']) chmodSync(join(root, '.hooks', hook), 0o755);
  git('init', '-q', '-b', 'main');
  git('config', 'core.hooksPath', '.hooks');
  git('add', '-A');
  git('-c', 'user.name=test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Start');
  return workspace;
}

/** A package to depend on that needs no registry. */
async function packTinySum({ env }: Workspace): Promise<string> {
  const cwd = folderWith({
    'package.json': { name: 'tiny-sum', version: '1.0.0', type: 'module' },
    'index.js': 'export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);\n',
    'index.d.ts': 'export function sum(numbers: number[]): number;\n',
  });
  await execa('npm', ['pack'], { cwd, env, extendEnv: false });
  return join(cwd, 'tiny-sum-1.0.0.tgz');
}

async function succeed(call: ReturnType<Workspace['nx']>): Promise<void> {
  const { exitCode, all } = await call;
  assert.equal(exitCode, 0, String(all));
}
