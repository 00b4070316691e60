import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const SOURCE = resolve('packages/runtime/src');
const ENTRIES = { runtime: 'index.ts', internal: 'internal.ts' };
const RE_EXPORT = /^export \{([^}]*)\} from '[^']*';$/gm;

/**
 * Gives each importer of `nx-ralph/runtime` or `nx-ralph/internal` a copy of that index with only the lines that it
 * needs. esbuild splits code by what a file can reach, so the whole index would load with every command.
 */
export const narrowIndex: Plugin = {
  name: 'narrow-index',
  setup(build) {
    for (const [entry, file] of Object.entries(ENTRIES)) {
      const namespace = `${entry}-for`;
      build.onResolve({ filter: new RegExp(`^nx-ralph/${entry}$`) }, ({ importer }) => ({
        path: relative('.', importer),
        namespace,
      }));
      build.onLoad({ filter: /./, namespace }, ({ path }) => {
        const words = new Set(readFileSync(path, 'utf8').match(/\w+/g));
        const isUsed = (names: string): boolean => names.split(/\W+/).some((name) => words.has(name));
        const contents = readFileSync(resolve(SOURCE, file), 'utf8').replace(RE_EXPORT, (line, names: string) =>
          isUsed(names) ? line : '',
        );
        return { contents, loader: 'ts', resolveDir: SOURCE };
      });
    }
  },
};
