import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { readingOf, SHAPES } from '../../../../tools/fixtures/plans.js';
import { RalphError } from '../errors.js';
import { readyPhases } from './plan.js';
import { parsePlan, readPlan } from './read.js';

function refusalOf(read: () => unknown) {
  try {
    read();
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    assert.ok(error.remedy);
    return error.message;
  }
  return 'accepted';
}

for (const [name, { content, reading, next }] of Object.entries(SHAPES)) {
  test(`reads ${name}`, () => {
    const plan = parsePlan(Buffer.from(content), name);
    assert.deepEqual(readingOf(plan.phases), reading);
    assert.equal(readyPhases(plan)[0].title, next);
  });
}

const many = (length: number, make: (index: number) => string) => Array.from({ length }, (_, at) => make(at)).join('');

const REFUSALS: [string, string | Buffer, string][] = [
  ['p.md', ' \r\n', '1: no phases; the plan is empty'],
  ['p.md', '# Notes\n\n- a bullet\n', '1: no phases.'],
  ['p.md', 'a\n\n~~~~\n~~~\n- [ ] A\n- [ ] B', '3: no phases; 2 boxes lie inside the code fence that opens at line 3'],
  ['p.md', '<!--\n- [ ] A\n-->', '1: no phases; 1 box lies inside the comment'],
  ['p.md', 'Do these:\n\n    - [ ] A\n', '3: no phases; 1 box lies inside the indented code'],
  ['p.md', '- [x] A\n\n```\n- [ ] B\n', '3: 1 box lies inside the code fence that opens at line 3 and is never closed'],
  ['p.md', '- [x] A\n<!-- later\n- [ ] B\n', '2: 1 box lies inside the comment that opens at line 2 and is never'],
  ['p.md', '- [ ] A\n<<<<<<< HEAD\n- [x] B\n=======\n- [ ] B\n>>>>>>> other\n', '2: merge-conflict markers'],
  ['p.md', '- [x] A\n\x1b[31m- [ ] B\x1b[0m', "2: a terminal's colour codes"],
  ['p.json', '[{"title": "A", "passes": False}]', '1: invalid JSON: the bare word False'],
  ['p.md', '- [ ] A\n- [ ]\n', '2: a box with no text'],
  ['p.md', '1. [ ] A\n   - depends on: 7\n', '2: unknown dependency "7"'],
  ['p.md', '1. [ ] A\n2. [ ] B\n   - depends on: 3\n4. [ ] C', '3: unknown dependency "3"'],
  ['p.md', '- [ ] A: x\n- [ ] A: y\n- [ ] B\n  - depends on: A', '4: the dependency "A" fits 2 phases'],
  ['p.md', '1. [ ] A\n   - depends on: 1\n', '2: circular dependency of "A" on itself'],
  ['p.md', '- [ ] A\n  - tier: best\n', '2: unknown tier "best"'],
  ['p.md', '- [ ] A\n  - verify:\n', '2: "verify:" has no value'],
  ['p.md', Buffer.concat([Buffer.from('- [x] A\n'), Buffer.from('- [ ] B\n', 'utf16le')]), '2: a zero byte'],
  ['p.md', Buffer.from('- [ ] A\n- [ ] Caf\xe9', 'latin1'), '2: this is not UTF-8 text'],
  ['p.md', Buffer.from('- [ ] A', 'utf16le'), '1: a zero byte'],
  ['p.md', many(20_001, (at) => `- [ ] P${at}\n`), '20001: more than 20,000 phases'],
  ['p.md', `- [ ] A\n## Verification\n${'- [ ] a\n'.repeat(20_001)}`, '20003: more than 20,000 checks'],
  ['p.md', Buffer.alloc(10 * 1024 * 1024 + 1, 'a'), '1: the plan is larger than 10 MB'],
  ['p.md', `- [ ] A${'\n'.repeat(300_001)}`, '300001: more than 300,000 lines'],
  ['p.md', many(40, (at) => `${'  '.repeat(at)}- [ ] A\n`), '33: nested more than 32 levels deep'],
  ['p.md', `- [ ] A\n\n${'>'.repeat(100_000)} b`, '3: nested more than 32 levels deep'],
  ['p.json', '{\n"tasks": [\n{"title": "A" "passes": false}]}', '3: invalid JSON: comma expected'],
  ['p.json', '{\n“tasks”: []}', '2: invalid JSON: the quotation mark “'],
  ['p.json', '{"tasks": [\n<<<<<<< HEAD\n]}', '2: merge-conflict markers'],
  ['p.json', '{"tasks": []}', '1: no phases'],
  ['p.json', '"text"', '1: no phases'],
  ['p.json', '{"tasks": [{"title": "A"}],\n"stories": [{"title": "B"}]}', '2: both "tasks" and "stories" could be'],
  ['p.json', '["A"]', '1: a phase must be an object'],
  ['p.json', '[{"passes": false}]', '1: a phase with no title'],
  ['p.json', '[{"title": "A", "status": "nearly"}]', '1: cannot tell whether "status": "nearly" means done'],
  ['p.json', '[{"title": "A", "passes": true,\n"passes": false}]', '2: "passes" is given twice'],
  ['p.json', '[{"title": "A", "priority": "soon"}]', '1: unknown priority "soon"'],
  ['p.json', '[{"title": "A", "allow": ["all"]}]', '1: cannot allow "all"'],
  ['p.json', '[{"id": 1, "title": "A"}, {"id": 5, "title": "B", "dependsOn": [2]}]', '1: unknown dependency "2"'],
  ['p.json', '[{"id":"a","dependsOn":["b"]},{"id":"b","dependsOn":["a"]}]', '1: circular dependency between a and b'],
  ['p.json', '['.repeat(100_000), '1: nested more than 32 levels deep'],
  ['p.json', `[${many(20_001, () => '{"title":"A"},\n')}]`, '20001: more than 20,000 phases'],
];

for (const [path, content, cause] of REFUSALS) {
  test(`refuses with ${path}:${cause}`, () => {
    assert.ok(refusalOf(() => parsePlan(Buffer.from(content), path)).includes(`${path}:${cause}`));
  });
}

test('reads a chain of dependencies as long as the limit allows', () => {
  const text = many(20_000, (at) => `- [ ] P${at}\n${at < 19_999 ? `  - depends on: ${at + 2}\n` : ''}`);
  assert.equal(readyPhases(parsePlan(Buffer.from(text), 'p.md'))[0].position, 20_000);
});

test('steps do not count as phases', () => {
  const steps = (indent: string) => `${indent}- [ ] step\n`.repeat(20_001);
  assert.equal(parsePlan(Buffer.from(`- [ ] A\n${steps('  ')}## Task 2: B\n${steps('')}`), 'p.md').phases.length, 2);
});

test('tells JSON by its shape, whatever the file is called', () => {
  assert.equal(parsePlan(Buffer.from('{"items": [{"name": "A"}]}'), 'plan.txt').phases[0].title, 'A');
  assert.equal(parsePlan(Buffer.from('[home](/)\n\n- [ ] A'), 'plan.txt').phases[0].title, 'A');
});

test('names a missing plan, a folder and an oversized file as the caller shows them', () => {
  const folder = folderWith({ 'big.md': Buffer.alloc(11 * 1024 * 1024), 'ok.md': '- [ ] A' });
  const refusal = (name: string) => refusalOf(() => readPlan(join(folder, name), 'app/PRD.md'));
  assert.equal(refusal('none.md'), 'There is no plan at app/PRD.md.');
  assert.equal(refusal('.'), 'app/PRD.md is not a file.');
  assert.equal(refusal('big.md'), 'app/PRD.md:1: the plan is larger than 10 MB.');
  assert.equal(readPlan(join(folder, 'ok.md'), 'app/PRD.md').path, 'app/PRD.md');
});

test.run();
