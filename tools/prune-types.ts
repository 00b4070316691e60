import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The compiler declares every module. This removes those that the public types never mention. */
export function pruneTypes(folder: string, entries: readonly string[]): void {
  const needed = new Set(entries.map((entry) => join(folder, entry)));
  for (const file of needed) {
    for (const [, path] of readFileSync(file, 'utf8').matchAll(/(?:from |import\(?\s?)['"](\.[^'"]+)\.js['"]/g)) {
      needed.add(join(dirname(file), `${path}.d.ts`));
    }
  }
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    if (name.endsWith('.d.ts') && !needed.has(join(folder, name))) rmSync(join(folder, name));
  }
}
