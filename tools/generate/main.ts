/** Writes every file that is derived from a schema. With `--check`, fails where one has drifted. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { referenceFiles } from './reference.js';
import { executorSchemaFile } from './executor-schema.js';
import { typeFiles } from './types.js';

const files: Record<string, string> = {
  ...(await typeFiles()),
  ...referenceFiles(),
  ...executorSchemaFile(),
};

const drifted: string[] = [];
for (const [path, source] of Object.entries(files)) {
  const text = await format(source, { ...(await resolveConfig(path)), filepath: path });
  if (existsSync(path) && readFileSync(path, 'utf8') === text) continue;
  if (process.argv.includes('--check')) drifted.push(path);
  else writeFileSync(path, text);
}

if (drifted.length > 0) {
  console.error(`Out of date: ${drifted.join(', ')}. Run "npm run generate".`);
  process.exitCode = 1;
}
