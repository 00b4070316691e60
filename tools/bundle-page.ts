import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

/** The report's script and styles, each as one text to be written into the page. */
export async function bundlePage(): Promise<{ script: string; style: string }> {
  const bundle = async (entry: string): Promise<string> => {
    const { outputFiles } = await build({
      entryPoints: [`packages/page/src/${entry}`],
      bundle: true,
      minify: true,
      target: 'es2023',
      write: false,
      logLevel: 'warning',
    });
    return outputFiles.map(({ text }) => text).join('');
  };
  // Preact's licence asks that it go along with every copy.
  const licence = `/*! This page includes Preact.\n\n${readFileSync('node_modules/preact/LICENSE', 'utf8').replaceAll('\r', '')}*/\n`;
  return { script: licence + (await bundle('main.tsx')), style: await bundle('styles/main.css') };
}
