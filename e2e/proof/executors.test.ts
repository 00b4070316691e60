import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Verifier } from '../../packages/runtime/src/checks/create.js';
import { DIRECT } from '../../packages/runtime/src/process/start.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { installed, pointToModules } from '../support/install.js';
import { nxEnv } from '../support/nx.js';
import { RUNNERS } from './cases.js';

/** Nx 24 has neither executor. */
const NX = '23.3.0';
const PACKAGES = {
  nx: NX,
  '@nx/vitest': NX,
  '@nx/jest': NX,
  vite: '7.1.12',
  vitest: RUNNERS.vitest,
  jest: RUNNERS.jest,
};

const project = (name: string, executor: string, options: object) => ({
  [`${name}/project.json`]: { name, targets: { test: { executor, options } } },
  [`${name}/tsconfig.json`]: {},
  [`${name}/a.test.js`]: `it('differs', () => expect(1).toBe(2));
it('holds', () => expect(process.env.NODE_OPTIONS.includes('--no-deprecation')).toBe(${name === 'tax'}));\n`,
  [`${name}/b.test.js`]: "throw new Error('not chosen');\n",
});

test("Nx's executors for Vitest and Jest report each test of the chosen files, keep their NODE_OPTIONS, and pass where none is theirs", async () => {
  const { root, env } = repositoryWith(
    {
      ...{ '.gitignore': 'node_modules\n.nx\n', 'nx.json': {}, 'package.json': {} },
      ...project('cart', '@nx/vitest:test', {}),
      'cart/vitest.config.mjs': 'export default { root: import.meta.dirname, test: { globals: true, bail: 1 } };\n',
      ...project('idle', '@nx/vitest:test', {}),
      'idle/vitest.config.mjs': 'export default { root: import.meta.dirname, test: {} };\n',
      ...project('tax', '@nx/jest:jest', { jestConfig: 'tax/jest.config.js', bail: true }),
      'tax/.env.test': 'NODE_OPTIONS=--no-deprecation\n',
      'tax/jest.config.js': 'module.exports = { watchman: false };\n',
    },
    { ...nxEnv(), NX_ISOLATE_PLUGINS: 'false' },
  );
  pointToModules(installed(PACKAGES), root);
  const settings = {
    ...{ verify: true, verifyTargets: ['test'], verifyCmd: [], verifyTimeout: 300_000, verifyMaxBytes: 10_000 },
    ...{ closingTargets: [], verifyExclude: [], closingProjects: [] },
  };
  const verifier = new Verifier({ root, nx: true, settings, env, launcher: DIRECT });
  const { results } = await verifier.probe({
    checks: ['cart', 'idle', 'tax'].map((name) => ({ name: `${name}:test`, project: name, target: 'test' })),
    ...{ survey: await verifier.survey(), files: [], isVariant: true, signal: new AbortController().signal },
    only: ['cart/a.test.js', 'tax/a.test.js'],
  });
  const lines = results.flatMap(({ name: check, status, tests }) => [
    `${check} ${status}`,
    ...tests.map(({ file, name, kind, status }) => `${check} ${file} ${name} ${kind ?? status}`),
  ]);
  const ofFailing = (name: string) =>
    [`${name}/a.test.js differs assertion`, `${name}/a.test.js holds passed`, 'failed'].map(
      (line) => `${name}:test ${line}`,
    );
  assert.deepEqual(lines.sort(), [...ofFailing('cart'), 'idle:test passed', ...ofFailing('tax')].sort());
});

test.run();
