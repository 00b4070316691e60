import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'uvu';
import { folderWith } from '../../tools/fixtures/folder.js';
import { installRalph } from '../support/install.js';
import { STORED } from './archive.js';
import { consumerIn } from './declarations.js';
import { surfaceOf } from './surface.js';

const folder = folderWith({ 'package.json': {} });
installRalph(folder);
const surface = new Set(await surfaceOf(folder));

for (const release of ['5179315']) {
  const released = readFileSync(join(STORED, release, 'surface.txt'), 'utf8')
    .trim()
    .split('\n');

  test(`${release}: no export, field, option, command, flag or exit code has gone`, () => {
    const gone = released.filter((line) => !surface.has(line));
    assert.equal(gone.length, 0, `These are gone:\n${gone.join('\n')}`);
  });

  test(`${release}: a file that imports every export compiles`, () => {
    const imports = released
      .map((line) => line.split(' '))
      .filter(([kind]) => kind === 'export')
      .map(([, entry, name], index) => `import { ${name} as name${index} } from '${entry}';`);
    assert.ok(imports.length > 0);
    const { service, file } = consumerIn(folder, imports.join('\n'));
    assert.deepEqual(
      service.getSemanticDiagnostics(file).map(({ messageText }) => messageText),
      [],
    );
  });
}

test('an editor strikes out the values that the runtime shares with the internal entry point, and no others', async () => {
  const { resolve } = createRequire(join(folder, 'package.json'));
  const load = (entry: string) => import(pathToFileURL(resolve(entry)).href);
  const [runtime, internal] = [await load('ralph/runtime'), await load('ralph/internal')];
  const struckIn = (entry: string, module: object): string[] => {
    const text = `import { ${Object.keys(module).join(', ')} } from '${entry}';`;
    const { service, file } = consumerIn(folder, text);
    return service
      .getSuggestionDiagnostics(file)
      .flatMap(({ reportsDeprecated, start, length }) => (reportsDeprecated ? text.slice(start, start + length) : []));
  };

  const shared = Object.keys(runtime).filter((name) => runtime[name] === internal[name]);
  assert.ok(shared.includes('oneLine'));
  assert.deepEqual(struckIn('ralph/runtime', runtime), shared);
  assert.deepEqual(struckIn('ralph/internal', internal), []);
});

test.run();
