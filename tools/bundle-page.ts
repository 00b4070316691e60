import { build, type BuildResult } from 'esbuild';
import { licensesIn } from './licenses.js';

/** The report's script and styles, each as one text to be written into the page. */
export async function bundlePage(): Promise<{ script: string; style: string }> {
  const [script, style] = await Promise.all([bundle('main.tsx'), bundle('styles/main.css')]);
  const textOf = ({ outputFiles = [] }: BuildResult): string => outputFiles.map(({ text }) => text).join('');
  // These licences ask that they go along with every copy.
  const licences = `/*! This page includes:\n\n${licensesIn(script.metafile).replaceAll('\r', '')}*/\n`;
  return { script: licences + textOf(script), style: textOf(style) };
}

function bundle(entry: string): Promise<BuildResult> {
  return build({
    entryPoints: [`packages/page/src/${entry}`],
    bundle: true,
    minify: true,
    metafile: true,
    target: 'es2023',
    write: false,
    logLevel: 'warning',
  });
}
