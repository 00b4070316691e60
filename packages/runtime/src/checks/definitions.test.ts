import assert from 'node:assert/strict';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { defineTasks, mayAlterChecks } from './survey.js';
import type { Project, Target } from './nx/graph.js';

const BEFORE = {
  nxJson: {
    namedInputs: {
      default: ['{projectRoot}/**/*', 'shared'],
      shared: ['{workspaceRoot}/a'],
      docs: ['{projectRoot}/*.md'],
    },
    targetDefaults: { test: [{ inputs: ['default', '^default'] }] },
    plugins: [{ plugin: 'nx-ralph', options: { maxFailures: 5 } }],
  } as Record<string, object>,
  projectJson: { targets: { test: { dependsOn: ['unit'] } } } as object,
  /** As Nx reports them: declared and inferred, merged. */
  targets: {
    test: { executor: 'nx:noop', dependsOn: ['unit'], cache: true },
    unit: { executor: 'nx:run-commands', options: { command: 'vitest', cwd: 'app' } },
    typecheck: { executor: 'nx:run-commands', options: { command: 'tsc' }, inputs: ['^production'] },
    ralph: { executor: 'nx-ralph:loop' },
  } as Record<string, Target | undefined>,
};

function definitions(edit: Partial<typeof BEFORE> = {}) {
  const root = folderWith({
    'nx.json': { ...BEFORE.nxJson, ...edit.nxJson },
    'app/project.json': { ...BEFORE.projectJson, ...edit.projectJson },
  });
  const targets = JSON.parse(JSON.stringify({ ...BEFORE.targets, ...edit.targets }));
  const app: Project = { name: 'app', root: 'app', tags: [], dependencies: [], targets };
  return new Map(defineTasks(root, new Map([['app', app]]), ['typecheck', 'test', 'build']));
}

const { unit, typecheck } = BEFORE.targets;
const named = (more: object) => ({ nxJson: { namedInputs: { ...BEFORE.nxJson.namedInputs, ...more } } });
const ALL = ['app:typecheck', 'app:test', 'app:unit'];

const EDITS: [string, Partial<typeof BEFORE>, string[]][] = [
  ['a target that is no longer inferred', { targets: { typecheck: undefined } }, ['app:typecheck']],
  [
    'a new option',
    { targets: { typecheck: { ...typecheck, options: { command: 'tsc', args: '--noCheck' } } } },
    ['app:typecheck'],
  ],
  [
    'a new default configuration',
    { targets: { unit: { ...unit, defaultConfiguration: 'a', configurations: { a: { command: 'true' } } } } },
    ['app:unit'],
  ],
  ['a task that a check depends on', { targets: { unit: { ...unit, options: { command: 'true' } } } }, ['app:unit']],
  ['a dropped dependency', { projectJson: { targets: {} } }, ['app:test', 'app:unit']],
  ['narrower inputs', { nxJson: { targetDefaults: { test: [{ inputs: ['default'] }] } } }, ['app:test']],
  [
    'inputs over inferred ones',
    { nxJson: { targetDefaults: { ...BEFORE.nxJson.targetDefaults, 'type*': { inputs: [] } } } },
    ['app:typecheck'],
  ],
  ['a narrower named input', named({ shared: [] }), ALL],
  ["a project's own named input", { projectJson: { namedInputs: { default: [] } } }, ALL],
  ["Ralph's target", { targets: { ralph: { executor: 'nx-ralph:loop', options: { verify: false } } } }, ['app:ralph']],
  ["the plugin's options", { nxJson: { plugins: ['nx-ralph'] } }, ['app:ralph']],
  [
    'a default for other projects',
    {
      nxJson: {
        targetDefaults: {
          ...BEFORE.nxJson.targetDefaults,
          typecheck: [{ filter: { projects: ['new'] }, inputs: ['docs'] }],
        },
      },
    },
    [],
  ],
  ['a named input that no check uses', named({ docs: [] }), []],
  ['the order of keys', { targets: { unit: { ...unit, options: { cwd: 'app', command: 'vitest' } } } }, []],
  ['a new configuration', { targets: { unit: { ...unit, configurations: { watch: { args: '--watch' } } } } }, []],
  [
    'what a plugin infers from a new reference and a new target',
    {
      targets: {
        build: unit,
        typecheck: { ...typecheck, dependsOn: ['build'], inputs: [{ dependentTasksOutputFiles: '*' }] },
      },
    },
    [],
  ],
];

for (const [name, edit, altered] of EDITS) {
  test(`${name} ${altered.length > 0 ? 'redefines a check' : 'redefines nothing'}`, () => {
    const after = definitions(edit);
    assert.deepEqual(
      [...definitions()].filter(([check, text]) => after.get(check) !== text).map(([check]) => check),
      altered,
    );
  });
}

test('only added or edited plain sources spare a new survey', () => {
  const plainSources = ['app/src/a.tsx', 'app/src/a.test.ts', 'app/src/config.ts', 'README.md'];
  const others = [
    'app/vite.config.ts',
    'app/.eslintrc.js',
    'app/tsconfig.json',
    'app/PRD.md',
    '.nxignore',
    'tools/infer/lib.ts',
  ];
  const root = folderWith({
    ...Object.fromEntries([...plainSources, ...others].map((file) => [file, ''])),
    'nx.json': { plugins: ['./tools/infer/plugin.ts'] },
  });
  assert.ok(!mayAlterChecks(root, plainSources, new Map()));
  for (const file of [...others, 'app/src/deleted.ts']) assert.ok(mayAlterChecks(root, [file], new Map()), file);
});

test.run();
