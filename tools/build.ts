/** Builds dist/. Our own code is bundled, since loading a hundred small modules is most of a command's start-up. */
import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build, type BuildOptions, type Plugin } from 'esbuild';
import { execa } from 'execa';
import manifest from '../package.json' with { type: 'json' };
import { bundleKeeper } from './bundle-keeper.js';
import { bundlePage } from './bundle-page.js';
import { licensesIn } from './licenses.js';
import { narrowIndex } from './narrow-index.js';
import { pruneTypes } from './prune-types.js';

const shared: BuildOptions = {
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The devDependencies that we import are taken in: we use little of each, and one of Octokit's asks for Node 22,
  // so Yarn 1 would refuse it on Node 20, where it works.
  external: Object.keys(manifest.dependencies),
  plugins: [narrowIndex],
  define: { REPORT_PAGE: JSON.stringify(await bundlePage()) },
  outdir: 'dist',
  logLevel: 'warning',
};

const LAUNCHER = `#!/usr/bin/env node
await (process.argv[2] === 'status' ? import('./ralph-status.js') : import('./ralph-main.js'));
`;

const statusAlone: Plugin = {
  name: 'status-alone',
  setup(build) {
    build.onResolve({ filter: /^\.\/commands\// }, ({ path, importer }) =>
      path.endsWith('/status.js') || !importer.endsWith('commands.ts') ? null : { path, namespace: 'left-out' },
    );
    // Importing one of Node's modules loads all that it would otherwise load on demand.
    build.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: 'builtin' }));
    build.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
    build.onLoad({ filter: /./, namespace: 'left-out' }, () => ({ contents: 'export const command = undefined;' }));
  },
};

/** `generators/init/generator.ts` becomes `dist/generators/init/generator.js`, beside its schema. */
function pluginEntries(kind: 'generator' | 'executor'): Record<string, string> {
  const folder = `packages/plugin/src/${kind}s`;
  if (!existsSync(folder)) return {};
  cpSync(folder, `dist/${kind}s`, { recursive: true, filter: (path) => !path.endsWith('.ts') });
  const names = readdirSync(folder).filter((name) => existsSync(`${folder}/${name}/${kind}.ts`));
  return Object.fromEntries(names.map((name) => [`${kind}s/${name}/${kind}`, `${folder}/${name}/${kind}.ts`]));
}

rmSync('dist', { recursive: true, force: true });
const [main, keeper] = await Promise.all([
  build({
    ...shared,
    metafile: true,
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    entryPoints: {
      runtime: 'packages/runtime/src/index.ts',
      internal: 'packages/runtime/src/internal.ts',
      'ralph-main': 'packages/cli/src/main.ts',
      ...pluginEntries('generator'),
      ...pluginEntries('executor'),
    },
  }),
  // A program of its own, which the chunk beside it starts.
  bundleKeeper(),
  // `status` is called often and needs some thirty chunks, so it gets the program once more, as one file.
  build({
    ...shared,
    entryPoints: { 'ralph-status': 'packages/cli/src/main.ts' },
    plugins: [narrowIndex, statusAlone],
  }),
  // Nx loads this entry for every command, so it shares no chunk with the loop.
  build({ ...shared, entryPoints: { index: 'packages/plugin/src/index.ts' } }),
  execa(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc'), '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  }),
]);
writeFileSync('dist/vendor/LICENSES', licensesIn(main.metafile, keeper));
writeFileSync('dist/ralph.js', LAUNCHER, { mode: 0o755 });
pruneTypes('dist/types', ['plugin/src/index.d.ts', 'runtime/src/index.d.ts', 'runtime/src/internal.d.ts']);
