import assert from 'node:assert/strict';
import { test } from 'uvu';
import { dependenciesOf } from './manifests.js';
import { isLockFile } from '../../workspace/kinds/files.js';

// In each, the 1.0.0 is a dependency's version and the 9.9.9 is not.
const MANIFESTS = {
  'libs/a/package.json': '{ "version": "9.9.9", "imports": { "#a": "9.9.9" }, "devDependencies": { "a": "1.0.0" } }',
  'package.json': '{ "scripts": { "a": "9.9.9" }, "pnpm": { "overrides": { "a": "1.0.0" } } }',
  'deno.jsonc': '// 9.9.9\n{ "imports": { "a": "npm:a@1.0.0", } }',
  'composer.json': '{ "version": "9.9.9", "require-dev": { "a": "1.0.0" } }',
  'pyproject.toml': '[project]\ndependencies = [\n  "a[x]>=2", # 9.9.9\n  "b==1.0.0",\n]\nversion = "9.9.9"',
  'a/pyproject.toml': '[tool.poetry]\nversion = "9.9.9"\n[tool.poetry.group.dev.dependencies]\na = "1.0.0"',
  'b/pyproject.toml': '[dependency-groups]\ndev = ["a==1.0.0"]\n[tool.setuptools]\npackages = ["9.9.9"]',
  'Cargo.toml': '[package]\r\nversion = "9.9.9"\r\n[dependencies.a]\r\nversion = "1.0.0"',
  'requirements-dev.txt': '# 9.9.9\na==1.0.0',
  'setup.py': 'setup(install_requires=["a[x]", "b==1.0.0"], version="9.9.9")',
  'setup.cfg': '[options]\ninstall_requires =\n  a==1.0.0\nversion = 9.9.9',
  'go.mod': 'module a\ngo 9.9.9\nrequire (\n  b v1.0.0 // 9.9.9\n)',
  Gemfile: "ruby '9.9.9'\ngem 'a', '1.0.0'",
  'pom.xml': '<version>9.9.9</version><dependency>\n<version>1.0.0</version></dependency>',
  'build.gradle.kts': 'version = "9.9.9"\ndependencies {\n  testImplementation("a:b:1.0.0")\n}',
  'App.csproj': '<Version>9.9.9</Version><PackageReference Include="A" Version="1.0.0" />',
  'pnpm-workspace.yaml': 'catalog:\n  a: 1.0.0\npackages:\n  - 9.9.9',
};

for (const [path, text] of Object.entries(MANIFESTS)) {
  test(`${path}: only the dependency sections count`, () => {
    assert.notEqual(dependenciesOf(path, text.replace('1.0.0', '2.0.0')), dependenciesOf(path, text));
    assert.equal(dependenciesOf(path, text.replaceAll('9.9.9', '8.8.8')), dependenciesOf(path, text));
  });
}

test('order, layout and an empty section change nothing', () => {
  const of = (text: string) => dependenciesOf('package.json', text);
  assert.equal(of('{"dependencies":{"a":"1","b":"2"}}'), of('{ "dependencies": {\n"b": "2", "a": "1" } }'));
  assert.equal(of('{ "name": "new", "dependencies": {} }'), of(''));
});

test('YAML counts by its meaning, whatever its style', () => {
  const of = (text: string) => dependenciesOf('pnpm-workspace.yaml', text);
  assert.equal(of('catalog:\n  a: 1.1\n  b: ^2\n'), of('"catalog": { b: "^2", a: 1.1 } # ours'));
  assert.notEqual(of('catalog: { a: 1.1 }'), of('catalog: { a: 1.10 }'));
  assert.notEqual(of('x: &v 1\ncatalog: { a: *v }'), of('x: &v 2\ncatalog: { a: *v }'));
  assert.notEqual(of('catalog: { a: 1'), of('catalog: { a: 2'));
});

test('so does TOML', () => {
  const of = (text: string) => dependenciesOf('Cargo.toml', text);
  assert.equal(of('[dependencies]\na = { version = "1" }'), of("[dependencies.a]\nversion = '1'"));
  assert.notEqual(of('dependencies.a = "1"'), of('dependencies.a = "2"'));
});

test('knows lock files at any depth', () => {
  const locks = ['package-lock.json', 'a/pnpm-lock.yaml', 'yarn.lock', 'bun.lockb', 'a/b/go.sum', 'uv.lock'];
  assert.deepEqual([...locks, 'src/lock.ts', 'clock.json'].filter(isLockFile), locks);
});

test("a platform's dependencies count, and the folders of a build do not", () => {
  const cargo = `[target.'cfg(target_os = "linux")'.dependencies]\nnix = "1"`;
  assert.notEqual(dependenciesOf('Cargo.toml', cargo), dependenciesOf('Cargo.toml', cargo.replace('"1"', '"2"')));
  assert.equal(dependenciesOf('pyproject.toml', '[tool.hatch.build]\nsources = ["src"]'), '');
});

test.run();
