import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, transform, type Plugin } from 'esbuild';
import { PROJECT_ROOT } from '../pack.js';

/** Code finds its templates and fixtures beside its source, wherever it is compiled to. */
const keepsItsPlace: Plugin = {
  name: 'keeps-its-place',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!source.includes('import.meta.url')) return undefined;
      const define = { 'import.meta.url': JSON.stringify(pathToFileURL(path)) };
      const { code } = await transform(source, { loader: 'ts', define, sourcefile: path, sourcemap: 'inline' });
      return { contents: code };
    });
  },
};

/**
 * Compiles test files once for all their processes, each of which would spend two seconds in tsx.
 * Returns where to find a file's script, until this process exits.
 */
export async function compile(files: readonly string[]): Promise<(file: string) => string> {
  // Within the project, so that its packages resolve.
  const parent = join(PROJECT_ROOT, 'tmp');
  mkdirSync(parent, { recursive: true });
  const outdir = mkdtempSync(join(parent, 'tests-'));
  process.on('exit', () => rmSync(outdir, { recursive: true, force: true }));
  await build({
    entryPoints: [...files],
    outbase: '.',
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    sourcemap: true,
    sourcesContent: false,
    plugins: [keepsItsPlace],
    logLevel: 'error',
  });
  return (file) => join(outdir, file.replace(/\.ts$/, '.js'));
}
