import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { test } from 'uvu';

const sources = readdirSync('packages', { recursive: true, encoding: 'utf8' })
  .filter((path) => /\.tsx?$/.test(path) && !/\.test\.ts$|node_modules/.test(path))
  .map((path) => join('packages', path));
const byStem = new Map(sources.map((file) => [file.replace(/\.tsx?$/, ''), file]));

/** Types and dynamic imports included. */
const importsOf = (file: string) =>
  ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .flatMap(({ fileName }) => byStem.get(join(dirname(file), fileName).replace(/\.js$/, '')) ?? []);

function circlesAmong(files: string[], imports: (file: string) => string[]) {
  const circles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, way: string[]) => {
    if (way.includes(file)) return void circles.push([...way.slice(way.indexOf(file)), file].join(' > '));
    if (done.has(file)) return;
    for (const next of imports(file)) visit(next, [...way, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  return circles;
}

test('a circle is found', () => {
  const imports = { a: ['b'], b: ['c'], c: ['b'] };
  assert.deepEqual(
    circlesAmong(['a'], (file) => imports[file]),
    ['b > c > b'],
  );
});

test('no source file imports itself, by any way', () => {
  assert.ok(sources.flatMap(importsOf).length > sources.length);
  assert.deepEqual(circlesAmong(sources, importsOf), []);
});

test.run();
