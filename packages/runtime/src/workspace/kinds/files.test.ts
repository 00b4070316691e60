import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { isAmongTests, isLockFile, isTestPath, LOCK_FILES } from './files.js';
import { unwantedAmong } from './output.js';
import { packageManagerOf } from '../../checks/manifest.js';
import { folderWith } from '../../../../../tools/fixtures/folder.js';

const words = (text: string) => text.trim().split(/\s+/);

test('tests, their fixtures and their snapshots are test paths', () => {
  const paths = words(`
    src/a.test.ts src/a.spec.tsx a.test.mjs test.js mod_test.ts src/a.cy.ts src/app.e2e-spec.ts src/a.test-d.ts
    test/a.js tests/data/in.csv src/__tests__/a.js src/__snapshots__/a.test.ts.snap src/__mocks__/fs.js
    apps/shop-e2e/src/support/page.ts e2e/a.ts src/fixtures/user.json spec/a_spec.rb src/test-setup.ts
    test_a.py pkg/a_test.py app/tests.py conftest.py pkg/a_test.go pkg/testdata/in.txt tests/cli.rs
    src/test/java/ATest.java App.Tests/Parser.cs`);
  assert.deepEqual(
    paths.filter((path) => !isTestPath(path)),
    [],
  );
});

test('source, prose and configuration are not', () => {
  const paths = words(`
    src/latest.ts src/contest.py src/attest/a.go src/testing.ts commands/test.ts src/Contest.java spec/api.md specs/auth.md
    api.spec.yaml src/openapi-spec.ts src/ab-test.ts vitest.config.ts tsconfig.spec.json .env.test docs/tests.md
    apps/shop-e2e/project.json e2e/package.json e2e/playwright.config.ts`);
  assert.deepEqual(paths.filter(isTestPath), []);
});

test('the same folders hold test data for the guards, the leftovers and the search for plans', () => {
  for (const folder of ['src/fixture', 'src/Fixtures', 'pkg/test_data', 'src/__mocks__']) {
    assert.ok(isTestPath(`${folder}/a.json`) && isAmongTests(folder), folder);
    assert.deepEqual(unwantedAmong([`${folder}/node_modules/a/index.js`, `${folder}/.DS_Store`]), [
      `${folder}/.DS_Store`,
    ]);
  }
});

test("every package manager's lock file is one, and tells which manager a folder uses", () => {
  for (const [manager, files] of Object.entries(LOCK_FILES))
    for (const file of files) {
      const root = folderWith({ 'yarn.lock': '', [`app/${file}`]: '' });
      assert.deepEqual([isLockFile(file), packageManagerOf(join(root, 'app'))], [true, manager]);
    }
});

test.run();
