import { readFileSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const INDEX = resolve('packages/runtime/src/index.ts');
const RE_EXPORT = /^export \{([^}]*)\} from '[^']*';$/gm;

/**
 * Gives each importer of `nx-ralph/runtime` a copy of the index with only the lines that it needs.
 * esbuild splits code by what a file can reach, so the whole index would load with every command.
 */
export const narrowIndex: Plugin = {
  name: 'narrow-index',
  setup(build) {
    build.onResolve({ filter: /^nx-ralph\/runtime$/ }, ({ importer }) => ({
      path: relative('.', importer),
      namespace: 'runtime-for',
    }));
    build.onLoad({ filter: /./, namespace: 'runtime-for' }, ({ path }) => {
      const words = new Set(readFileSync(path, 'utf8').match(/\w+/g));
      const isUsed = (names: string): boolean => names.split(/\W+/).some((name) => words.has(name));
      const contents = readFileSync(INDEX, 'utf8').replace(RE_EXPORT, (line, names: string) =>
        isUsed(names) ? line : '',
      );
      return { contents, loader: 'ts', resolveDir: dirname(INDEX) };
    });
  },
};
