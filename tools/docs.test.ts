import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'uvu';

test("no page has a package manager fetch the registry's ralph, which is a stranger's", () => {
  const pages = ['.', 'docs', 'packages/plugin/src/generators/skill'].flatMap((folder) =>
    readdirSync(folder).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])),
  );
  const fetching = /\b(npx|bunx|dlx|npm exec)( -y| --yes| --)* ralph(?![\w-])/;
  assert.deepEqual(
    pages.filter((page) => fetching.test(readFileSync(page, 'utf8'))),
    [],
  );
});

test.run();
