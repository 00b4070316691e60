import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { PROJECT_ROOT } from '../../tools/pack.js';
import { installRalph } from '../support/install.js';
import { exits, plainFolder, planOf, start, testOnBoth } from './runtimes.js';

const example = /```ts\n([^]*?)```/.exec(readFileSync(join(PROJECT_ROOT, 'docs/library.md'), 'utf8'))?.[1] ?? '';
const consumer = plainFolder({
  'package.json': { type: 'module', dependencies: { ralph: '*' } },
  'loop.ts': example,
  'misuse.ts': `import { run } from 'ralph/runtime';
    // @ts-expect-error
    export const wrong = () => run({ options: { maxIteration: 1 } });`,
  'tsconfig.json': {
    compilerOptions: {
      strict: true,
      module: 'nodenext',
      target: 'es2023',
      lib: ['es2023'],
      types: ['node'],
      typeRoots: [join(PROJECT_ROOT, 'node_modules/@types')],
    },
  },
});
installRalph(consumer.root);

test("the docs' example compiles against the package's types, and a mistyped option does not", async () => {
  await exits(0, start(consumer, [process.execPath, join(PROJECT_ROOT, 'node_modules/typescript/bin/tsc')]));
});

testOnBoth('the example finishes a plan with its own agent and check, and reads the events', async (_, { words }) => {
  const repo = repositoryWith({ 'PRD.md': planOf('One', 'Two') });
  const { stdout } = await exits(0, start(repo, [...words, join(consumer.root, 'loop.js')]));
  assert.deepEqual(stdout.split('\n'), ['One: completed', 'Two: completed', 'done: 2 phases']);
  assert.equal(repo.git('show', 'HEAD:DONE.md'), '- One\n- Two');
});

test.run();
