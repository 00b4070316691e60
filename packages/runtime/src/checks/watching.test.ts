import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { Recipes } from './recipes.js';
import { withoutWatching } from './purpose.js';

const CASES: [command: string, scripts: object, runs: string][] = [
  ['npm run test', { test: 'react-scripts test' }, 'npm run test -- --watchAll=false'],
  ['yarn test', { test: 'cross-env TZ=UTC jest --watch' }, 'yarn test --watch=false --watchAll=false'],
  ['pnpm run test', { test: 'tsc && vitest' }, 'pnpm run test --run'],
  ['npm test -- --coverage', { test: 'ng test' }, 'npm test -- --coverage --watch=false'],
  ['npx karma start', {}, 'npx karma start --single-run'],
  ['npm run test', { test: 'mocha -w' }, 'npm run test -- --no-watch'],
  ['npm run test', { test: 'npm run unit', unit: 'react-scripts test' }, 'CI npm run test'],
  ['npm run test', { test: 'node runner.js --watch' }, 'CI npm run test'],
  ['npm run test', { test: 'react-scripts build && node runner.js --watch' }, 'npm run test'],
  ['npm run build', { build: 'react-scripts build' }, 'npm run build'],
  ['npm run test', { test: 'vitest run' }, 'npm run test'],
  ['npm run test', { test: 'jest --watchAll=false' }, 'npm run test'],
  ['npm run test', { test: 'node --test' }, 'npm run test'],
  ['npx vitest | tee log', {}, 'npx vitest | tee log'],
  ['pytest', {}, 'pytest'],
];

for (const [given, scripts, runs] of CASES) {
  test(`${given} with ${JSON.stringify(scripts)} runs as ${runs}`, () => {
    const root = folderWith({ 'package.json': { scripts } });
    const { command, env } = withoutWatching(given, new Recipes(root));
    assert.equal(`${env.CI ? 'CI ' : ''}${command}`, runs);
  });
}

test.run();
