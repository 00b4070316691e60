import { cpSync } from 'node:fs';
import { build, type Metafile } from 'esbuild';
import manifest from '../package.json' with { type: 'json' };

const LIBRARY = 'node_modules/@anthropic-ai/sandbox-runtime';
/** The library looks for these beside its own code. */
const PROGRAMS = ['seccomp/x64/apply-seccomp', 'seccomp/arm64/apply-seccomp', 'java-proxy-agent/srt-proxy-agent.jar'];

/**
 * Builds the sandbox's keeper with its library inside. That works on Node 20 but asks for 22, so as a dependency
 * Yarn 1 would refuse it, and as an optional one npm would leave it out.
 */
export async function bundleKeeper(): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints: ['packages/runtime/src/sandbox/keeper.ts'],
    outfile: 'dist/chunks/keeper.js',
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    external: Object.keys(manifest.dependencies),
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    metafile: true,
    logLevel: 'warning',
  });
  for (const program of PROGRAMS) cpSync(`${LIBRARY}/vendor/${program}`, `dist/vendor/${program}`);
  return metafile;
}
