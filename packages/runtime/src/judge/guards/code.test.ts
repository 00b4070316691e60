import assert from 'node:assert/strict';
import { test } from 'uvu';
import { readCode } from '../../checks/code.js';
import { readTestCode } from './test-code.js';

test('a quote in markup, or a template within a template, hides no marker', () => {
  for (const before of ["render(<p>Don't</p>);", 'const a = `${b ? `//` : c}`;', 'if (a) /`/.test(b);'])
    assert.equal(readTestCode('a.test.tsx', `${before} it.skip('a', f);`).skips.length, 1, before);
});

test('a script that does not parse is still read', () => {
  assert.equal(readTestCode('a.test.js', "const = /'/; it.skip('a', f); // it.skip('b'").skips.length, 1);
});

test('finds imports, but not those in a comment or a string', () => {
  const importsOf = (path: string, text: string) =>
    readCode(path, text).imports.flatMap(({ from, names }) => names.map((name) => `${from} ${name}`));
  const script = `import { a as b } from './a';\nconst { c } = require('./c'); // import d from './d'\nf("import e from './e'");`;
  assert.deepEqual(new Set(importsOf('x.js', script)), new Set(['./a a', './a b', './c c']));
  assert.deepEqual(importsOf('x.py', 'import os, cart\nfrom shop import (a,\n  b)\n# import c'), [
    'cart cart',
    'shop a',
    'shop b',
  ]);
});

test('finds imports in every dialect', () => {
  for (const [path, text] of [
    ['x.js', "import { a } from './a'; function f(x: ?string) { return <p>{(x: any)}</p>; }"],
    ['x.ts', "import { a } from './a'; export @tag class B { @field accessor c = 1; }"],
    ['x.ts', "import a = require('./a');"],
    ['x.js', "const a = require('./a').default;"],
    ['x.vue', `<template><p>Don't</p></template>\n<script setup lang="ts">\nimport { a } from './a'\n</script>`],
    ['x.svelte', "<script>\n  import b from './b'\n  import a from './a'\n</script>\n{#if a}<p />{/if}"],
    ['x.js', "const { a } = require('./a'); const = 1;"],
  ] as const)
    assert.ok(
      readCode(path, text).imports.some(({ from, names }) => from === './a' && names.includes('a')),
      text,
    );
  assert.deepEqual(readCode('x.py', 'from .cart import *').imports, [{ from: '.cart', names: [] }]);
});

test('finds the exports of both kinds of module', () => {
  const exportsOf = (text: string) => [...new Set(readCode('a.ts', text).exported)].sort();
  assert.deepEqual(exportsOf('export const a = 1, b = 2; const c = 3; export interface D {}'), ['D', 'a', 'b']);
  assert.deepEqual(exportsOf('module.exports = { a, b: () => ({ c }) }; exports.d = e;'), ['a', 'b', 'd']);
});

test.run();
