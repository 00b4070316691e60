import { availableParallelism } from 'node:os';
import { delimiter, dirname } from 'node:path';
import { NX_JSON, nxEnv, NX_VERSION, asWorkspace, type Workspace } from '../../../e2e/support/nx.js';
import { installRalph } from '../../../e2e/support/install.js';
import type { Files } from '../../fixtures/folder.js';
import { bareEnv, repositoryWith } from '../../fixtures/repository.js';
import { IDENTITY } from './contenders.js';
import { range, seeded } from './figures.js';

export interface Project {
  name: string;
  layer: string;
  uses: Project[];
}

/** Of every twenty projects, from the bottom up. */
const LAYERS = { util: 4, data: 5, feature: 6, app: 5 };

export const TARGETS = ['lint', 'test'] as const;
export type Target = (typeof TARGETS)[number];

/** Each project uses two of the layer below, so a library has about as many dependents at any size. */
export function layeredProjects(size: number): Project[] {
  const random = seeded(size);
  let below: Project[] = [];
  return Object.entries(LAYERS).flatMap(([layer, share]) => {
    const count = Math.max(1, Math.round((size * share) / 20));
    below = range(count).map((n) => ({
      name: `${layer}-${n}`,
      layer,
      uses: [...new Set([below[n % below.length], below[random(below.length || 1)]])].flatMap((used) => used ?? []),
    }));
    return below;
  });
}

export function rootOf({ layer, name }: Project): string {
  return `${layer === 'app' ? 'apps' : 'libs'}/${name}`;
}

/** Every real execution leaves a line in the task log. */
export function commandOf(project: Project, target: Target): string {
  const check = target === 'lint' ? `--check ${rootOf(project)}/src/index.js` : `${rootOf(project)}/src/index.test.js`;
  return `echo ${project.name}:${target} >> "$TASK_LOG" && node ${check}`;
}

/** A project's source. A `broken` one fails its own test, and no other. */
export function sourceOf(project: Project, revision: number, broken = false): Files {
  const imports = project.uses.map(
    (used, n) => `import { sort as used${n} } from '../../../${rootOf(used)}/src/index.js';\n`,
  );
  const used = project.uses.map((_, n) => `used${n}`);
  return {
    [`${rootOf(project)}/src/index.js`]: `${imports.join('')}
export const revision = ${revision};
export const parts = [${used.join(', ')}];
export const sort = (values) => values.toSorted((a, b) => ${broken ? 'b - a' : 'a - b'});
`,
  };
}

export const TEST = `import assert from 'node:assert/strict';
import { sort } from './index.js';

let state = 1;
for (let round = 0; round < 50; round++) {
  const sorted = sort(Array.from({ length: 10_000 }, () => (state = (state * 48271) % 2147483647)));
  assert.ok(sorted.every((value, at) => at === 0 || sorted[at - 1] <= value));
}
`;

export interface Furnishing {
  plugins: string[];
  daemon: boolean;
  files?: Files;
}

/** A committed workspace with an empty cache. With the plugin `ralph`, it is as `nx g ralph:init` leaves it. */
export function workspaceOf(projects: readonly Project[], { plugins, daemon, files }: Furnishing): Workspace {
  const repository = repositoryWith(
    {
      '.gitignore': 'node_modules\n.nx\n',
      'nx.json': { ...NX_JSON, plugins, parallel: availableParallelism() },
      'package.json': {
        name: 'workspace',
        private: true,
        type: 'module',
        devDependencies: { nx: NX_VERSION, ralph: '*' },
      },
      ...Object.assign({}, ...projects.map(filesOf)),
      ...files,
    },
    { ...nxEnv(daemon), ...IDENTITY, PATH: [dirname(process.execPath), bareEnv().PATH].join(delimiter) },
  );
  installRalph(repository.root, { nx: NX_VERSION });
  return asWorkspace(repository);
}

function filesOf(project: Project): Files {
  return {
    [`${rootOf(project)}/project.json`]: {
      name: project.name,
      implicitDependencies: project.uses.map(({ name }) => name),
      targets: {
        lint: { command: commandOf(project, 'lint'), cache: true, inputs: ['default'] },
        test: { command: commandOf(project, 'test'), cache: true, inputs: ['default', '^default'] },
      },
    },
    [`${rootOf(project)}/src/index.test.js`]: TEST,
    ...sourceOf(project, 0),
  };
}
