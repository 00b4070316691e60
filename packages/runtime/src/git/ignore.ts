import { createRequire } from 'node:module';
import type { default as createIgnore, Ignore } from 'ignore';

// An import would first have Node scan the package for its exports, which slows `ralph status`.
const ignore = createRequire(import.meta.url)('ignore') as typeof createIgnore;

/** One file of ignore rules. */
export interface Layer {
  source: string;
  /** For a path from the repository's root; a folder's ends in a slash. */
  test(path: string): { ignored: boolean; unignored: boolean };
}

export function layerOf(source: string, text: string, folder = ''): Layer {
  const hasRules = /^[^#\r\n]/m.test(text);
  const matchers: Ignore[] = [];
  return {
    source,
    test(path) {
      if (!hasRules) return { ignored: false, unignored: false };
      const inner = path.slice(folder.length);
      const depth = inner.slice(0, -1).split('/').length - 1;
      // The folders above were judged by all layers together, so this one must not judge them again.
      matchers[depth] ??= ignore({ ignorecase: false, allowRelativePaths: true })
        .add(text)
        .add(Array.from({ length: depth }, (_, above) => `!/${'*/'.repeat(above + 1)}`));
      return matchers[depth].test(inner);
    },
  };
}

/** The source of the rule that ignores a path. The last layer that speaks of it decides. */
export function ignoredBy(layers: readonly Layer[], path: string): string | undefined {
  for (const layer of layers.toReversed()) {
    const { ignored, unignored } = layer.test(path);
    if (ignored || unignored) return ignored ? layer.source : undefined;
  }
  return undefined;
}
