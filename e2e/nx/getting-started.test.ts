import assert from 'node:assert/strict';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { execa } from 'execa';
import { test } from 'uvu';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith, type Files } from '../../tools/fixtures/folder.js';
import { repositoryAt } from '../../tools/fixtures/repository.js';
import { PROJECT_ROOT, TARBALL } from '../../tools/pack.js';
import { registryEnv } from '../support/consumer.js';
import { installed, linkModules } from '../support/install.js';
import { asWorkspace, NX_VERSION, nxEnv } from '../support/nx.js';

const PACKAGES = {
  ...Object.fromEntries(['nx', '@nx/js', '@nx/vitest', '@nx/eslint'].map((name) => [name, NX_VERSION])),
  eslint: '^10.17.0',
  typescript: '~6.0.3',
  'typescript-eslint': '^8.77.0',
  vite: '^7.3.8',
  vitest: '^4.1.12',
};

/** Loaded into every Node process: notes each real start of a checking program. */
const COUNTER = `if (/[/](vitest|eslint|tsc)$/.test(process.argv[1] ?? '') && process.env.NX_TASK_TARGET_TARGET) {
  const { NX_TASK_TARGET_PROJECT: project, NX_TASK_TARGET_TARGET: target, TASK_LOG } = process.env;
  require('node:fs').appendFileSync(TASK_LOG, project + ':' + target + '\\n');
}`;

const testOf = (name: string, expected: string) => `import { expect, test } from 'vitest';
import { ${name} } from './${name}.js';

test('${name}', () => expect(${name}('world')).toBe('${expected}'));
`;

/** It declares no target: Nx's plugins infer `typecheck`, `test` and `lint`. */
function project(root: string, name: string, files: Files, implicitDependencies: string[] = []): Files {
  const all = {
    'project.json': { name, implicitDependencies },
    'tsconfig.json': { extends: '../../tsconfig.base.json', compilerOptions: { outDir: 'dist' }, include: ['src'] },
    'vitest.config.mts': "export default { test: { watch: false, include: ['src/*.test.ts'] } };\n",
    ...files,
  };
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [`${root}/${path}`, content]));
}

const FILES: Files = {
  '.gitignore': 'node_modules\n.nx\ndist\n*.tsbuildinfo\n',
  'package.json': { name: 'workspace', private: true, type: 'module', devDependencies: PACKAGES },
  'nx.json': {
    neverConnectToCloud: true,
    analytics: false,
    plugins: ['@nx/js/typescript', '@nx/vitest', '@nx/eslint/plugin'],
    namedInputs: {
      default: ['{projectRoot}/**/*', 'sharedGlobals'],
      production: ['default', '!{projectRoot}/**/*.test.ts'],
      sharedGlobals: [],
    },
    sync: { disabledTaskSyncGenerators: ['@nx/js:typescript-sync'] },
  },
  'tsconfig.base.json': {
    compilerOptions: { composite: true, emitDeclarationOnly: true, module: 'nodenext', skipLibCheck: true, types: [] },
  },
  'eslint.config.mjs': `import ts from 'typescript-eslint';\n\nexport default [{ ignores: ['**/dist'] }, ...ts.configs.recommended];\n`,
  ...project('apps/app', 'app', {
    'src/greet.ts': 'export const greet = (name: string) => `Hello, ${name}`;\n',
    'src/greet.test.ts': testOf('greet', 'Hello, world'),
  }),
  ...project(
    'apps/site',
    'site',
    {
      'src/title.ts': 'export const title = (name: string) => name.toUpperCase();\n',
      'src/title.test.ts': testOf('title', 'WORLD'),
    },
    ['app'],
  ),
};

/** The workspace, with the packed package in a folder beside it, as the page has the reader arrange. */
function readersWorkspace() {
  const top = folderWith({
    'count.cjs': COUNTER,
    ...Object.fromEntries(Object.entries(FILES).map(([path, content]) => [`work/${path}`, content])),
  });
  const { version } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
  cpSync(TARBALL, join(top, 'nx-ralph', `nx-ralph-${version}.tgz`));
  const env = nxEnv();
  const PATH = [env.PATH, dirname(process.execPath)].join(delimiter);
  const repository = repositoryAt(join(top, 'work'), {
    ...env,
    PATH,
    NX_ISOLATE_PLUGINS: 'false',
    NODE_OPTIONS: `--require=${join(top, 'count.cjs')}`,
  });
  const source = installed(PACKAGES);
  linkModules(source, repository.root);
  // npm rewrites this file in place, which would reach the shared copy through the hard link.
  rmSync(join(repository.root, 'node_modules', '.package-lock.json'));
  cpSync(join(source, 'package-lock.json'), join(repository.root, 'package-lock.json'));
  repository.git('init', '-q', '-b', 'main');
  repository.commit('start');
  return asWorkspace(repository);
}

const workspace = readersWorkspace();
const agent = scriptedAgent([
  {
    write: {
      'apps/app/src/farewell.ts': 'export const farewell = (name: string) => `Goodbye, ${name}`;\n',
      'apps/app/src/farewell.test.ts': testOf('farewell', 'Goodbye, world'),
    },
    run: 'node_modules/.bin/nx run-many --targets=lint,test --projects=app && echo agent:done >> "$TASK_LOG"',
  },
]);

/** Each command of the page, with what it must print. */
const PRINTS: Record<string, RegExp> = {
  'npm install --save-dev ralph@file:../nx-ralph/nx-ralph-0.2.0.tgz': /added \d+ packages/,
  'npx nx g ralph:init --project=app': /^(?![^]*will re-run)[^]*CREATE apps\/app\/PRD\.md/,
  'npx --no-install ralph doctor': /^0 faults/m,
  'npx nx run app:ralph --dry-run': /Goodbye, world/,
  'npx nx run app:ralph': /<RALPH_DONE>/,
  'npx nx run app:ralph-status': /✓ 1\. Farewell/,
  'git log --oneline': /Ralph iter 1: completed phase 1 - Farewell/,
  'npx --no-install ralph finish --tidy': /\*\*Finished[^]*Moved apps\/app\/PRD\.md to apps\/app\/\.ralph\/archive/,
  'npx nx g ralph:init --project=app --prd="Greet in French"': /CREATE apps\/app\/PRD\.md/,
  'npx nx g ralph:skill': /CREATE \.claude\/skills\/ralph\/SKILL\.md/,
};

const page = readFileSync(join(PROJECT_ROOT, 'docs', 'getting-started.md'), 'utf8');
for (const [, language, text = ''] of page.matchAll(/^```(\w+)\n([^]*?)^```/gm)) {
  if (language === 'markdown') {
    test('the plan replaces a template', () => {
      assert.ok(workspace.has('apps/app/PRD.md'));
      workspace.write({ 'apps/app/PRD.md': text });
    });
  }
  for (const line of language === 'sh' ? text.trim().split('\n') : []) {
    test(`"${line}" works as written`, async () => {
      const env = line.startsWith('npm install')
        ? { ...registryEnv(), npm_config_audit: 'false', npm_config_prefer_offline: 'true' }
        : // Each mutant is another source, and so would run the tests again.
          { ...workspace.env, RALPH_AGENT_COMMAND: agent.command, RALPH_PROOF_BUDGET: '0' };
      const shell = execa({ cwd: workspace.root, env, extendEnv: false, shell: true, stdin: 'ignore', all: true });
      const { all } = await shell(line);
      const expected = PRINTS[line];
      assert.ok(expected, 'Add this command to PRINTS.');
      assert.ok(expected.test(all), all);
    });
  }
}

test('all but the skill and the next plan is committed, and Ralph ran no task twice on the same sources', () => {
  assert.equal(
    workspace.git('status', '--short'),
    '?? .agents/\n?? .claude/\n?? apps/app/PRD.md\n?? apps/app/progress.json',
  );

  // Once before the change and once after it, apart from the agent's own run. The tick and the closing add none.
  // The proof runs the new test once more, on the old source.
  const executed = workspace.executed();
  const times = (task: string) => executed.filter((each) => each === task).length;
  const tasks = ['agent:done', 'app:lint', 'app:test', 'app:typecheck', 'site:lint', 'site:test'];
  assert.deepEqual(tasks.map(times), [1, 3, 4, 2, 2, 2], executed.join());
});

test.run();
