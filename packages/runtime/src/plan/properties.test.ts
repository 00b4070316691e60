import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { readingOf, SHAPES } from '../../../../tools/fixtures/plans.js';
import { RalphError } from '../errors.js';
import { decode, encode } from '../text/encoding.js';
import { markPhase } from './mark.js';
import { isFinished, readyPhases, type Mark, type Plan } from './plan.js';
import { parsePlan } from './read.js';
import { reconcilePlan } from './reconcile.js';

const seed = 6;

const saving = fc.record({
  bom: fc.constantFrom(null, 'utf-8', 'utf-16le', 'utf-16be'),
  eol: fc.constantFrom('\n', '\r\n', '\r'),
  ending: fc.constantFrom('', '\n', '\n\n'),
});
type Saving = typeof saving extends fc.Arbitrary<infer T> ? T : never;

function save(text: string, { bom, eol, ending }: Saving) {
  return encode({ text: (text + ending).replaceAll('\n', eol), bom });
}

const box = fc.constantFrom(' ', '', '-', '~', '\u00a0', 'x', 'X');
const item = fc.record({
  box,
  marker: fc.constantFrom('- ', '* ', '+\t', '1. ', '7) ', ' - ', '-\u00a0'),
  steps: fc.array(fc.record({ box, star: fc.constantFrom('', '*') }), { maxLength: 3 }),
  indent: fc.constantFrom('    ', '\t', '\u00a0\u00a0\u00a0\u00a0'),
  after: fc.constantFrom('', '\n', '\n\n## Été\n', '\n\n```\n- [ ] code\n```\n', '\n<!-- - [ ] old -->'),
  tick: fc.boolean(),
});

test('ticking a Markdown plan changes the marks and no other byte, however it was saved', () => {
  const property = fc.property(fc.array(item, { minLength: 1, maxLength: 6 }), saving, (items, how) => {
    const write = (ticked: boolean) =>
      items.map(({ box, marker, steps, indent, after, tick }, at) => {
        const isTicked = (mark: string) => /x/i.test(mark);
        const required = steps.filter(({ star }) => !star);
        const done = isTicked(box) || (required.length > 0 && required.every((step) => isTicked(step.box)));
        const show = (mark: string, star = '') =>
          `[${ticked && tick && !done && !star && !isTicked(mark) ? 'x' : mark}]${star}`;
        const lines = steps.map((step) => `\n${indent}- ${show(step.box, step.star)} step`);
        return `${marker}${show(box)} Bêche ${at}: a [ ] b${lines.join('')}${after}`;
      });
    let plan = parsePlan(save(write(false).join('\n'), how), 'p.md');
    for (const [at, { tick }] of items.entries()) if (tick) plan = markPhase(plan, `Bêche ${at}`, 'done');
    assert.ok(plan.bytes.equals(save(write(true).join('\n'), how)));
  });
  fc.assert(property, { seed, numRuns: 300 });
});

test('ticking a JSON plan changes one value and no other byte, however it was saved', () => {
  const dialect = fc.constantFrom(['passes', false, true], ['tested', null, true], ['status', 'todo', 'done']);
  const ticks = fc.array(fc.boolean(), { minLength: 1, maxLength: 6 });
  const property = fc.property(
    dialect,
    ticks,
    fc.constantFrom('', '  ', '\t'),
    saving,
    ([flag, open, done], ticked, indent, how) => {
      const write = (after: boolean) => {
        const tasks = ticked.map((tick, at) => ({
          title: `Bêche ${at}`,
          [flag]: after && tick ? done : open,
          notes: 'todo false',
        }));
        return save(JSON.stringify({ tasks }, null, indent), how);
      };
      let plan = parsePlan(write(false), 'p.json');
      for (const [at, tick] of ticked.entries()) {
        plan = markPhase(markPhase(plan, `Bêche ${at}`, 'doing'), `Bêche ${at}`, tick ? 'done' : 'open');
      }
      assert.ok(plan.bytes.equals(write(true)));
    },
  );
  fc.assert(property, { seed, numRuns: 200 });
});

const STATUS_DIALECTS = {
  'p.md': (tasks: string[][]) =>
    `| Task | Status |\n| - | - |\n${tasks.map(([title, status]) => `|${title}|  ${status} |`).join('\n')}`,
  'p.yaml': (tasks: string[][]) =>
    `# todo\ntasks:\n${tasks.map(([title, status]) => `- title: ${title}\n  status:  '${status}' # todo`).join('\n\n')}`,
  'p.plan.md': (tasks: string[][]) =>
    `---\ntodos:\n${tasks.map(([title, status]) => `  - status: ${status}\n    content: ${title}\n`).join('')}---\ntodo`,
};

test('ticking a table, YAML or front matter changes one word and no other byte, however it was saved', () => {
  const ticks = fc.array(fc.boolean(), { minLength: 1, maxLength: 6 });
  const property = fc.property(
    fc.constantFrom(...Object.entries(STATUS_DIALECTS)),
    ticks,
    saving,
    ([path, dialect], ticked, how) => {
      const write = (after: boolean) =>
        save(dialect(ticked.map((tick, at) => [`Bêche ${at}`, after && tick ? 'done' : 'todo'])), how);
      let plan = parsePlan(write(false), path);
      for (const [at, tick] of ticked.entries()) if (tick) plan = markPhase(plan, `Bêche ${at}`, 'done');
      assert.ok(plan.bytes.equals(write(true)));
    },
  );
  fc.assert(property, { seed, numRuns: 200 });
});

const shape = fc.constantFrom(...Object.entries(SHAPES)).map(([path, { content, reading }]) => ({
  path,
  reading,
  text: decode(Buffer.from(content)).text.replaceAll('\r', ''),
}));

test('every shape reads the same however it was saved, and again the same after any marks', () => {
  const marks = fc.array(fc.tuple(fc.nat(), fc.constantFrom<Mark>('done', 'doing', 'open')), { maxLength: 6 });
  const property = fc.property(shape, saving, marks, ({ path, text, reading }, how, made) => {
    let plan = parsePlan(save(text, how), path);
    assert.deepEqual(readingOf(plan.phases), reading);
    for (const [at, mark] of made) plan = markPhase(plan, plan.phases[at % plan.phases.length].key, mark);
    assert.deepEqual(parsePlan(plan.bytes, path).phases, plan.phases);
  });
  fc.assert(property, { seed, numRuns: 400 });
});

const piece = fc.constantFrom(
  ...[
    '\n',
    '\n',
    '\n\n',
    '\r',
    '  ',
    '\t',
    '> ',
    '```',
    '<!--',
    '-->',
    '---',
    '*',
    ': ',
    '[P] ',
    '2.1 ',
    'T001 ',
    'a',
    'é',
  ],
  ...['\n- [ ] b', '\n1. [x] c', '\n  - [ ] d', '\n- [ ]* e', '\n## ', '\n## Task 1', '\n### US-002 f', '\n## Backlog'],
  ...[' ✅', ' [PENDING]', '\nStatus: done', '\n## FR-001', '\n- [ ] Todo', '\n- [x] Done', '\nOptional:', '**', '~~'],
  ...[
    '\n## Phase 1: b',
    '\n### b',
    '\n| Task | Status |\n|-|-|',
    '\n| j | todo |',
    '|',
    '：',
    'Step 2: ',
    ' #',
    '\n  - title: k',
  ],
  ...['\n## Verification', '\n  - depends on: 1', '\n  - verify: g', '\n  - allow: check changes', '[x]', '[', ']'],
  ...[
    '{',
    '}',
    '"',
    ',',
    'null',
    '"passes": true,',
    '"verify": "g",',
    '{"title": "h", "status": "done"},',
    '{"name": "i"},',
  ],
);
const damaged = (text: string) =>
  fc.array(fc.tuple(fc.nat(), fc.nat(12), piece, fc.boolean()), { minLength: 1, maxLength: 4 }).map((cuts) =>
    cuts.reduce((result, [offset, length, put, atLineEnd]) => {
      const at = offset % (result.length + 1);
      const start = atLineEnd ? Math.max(0, result.indexOf('\n', at)) : at;
      return result.slice(0, start) + put + result.slice(atLineEnd ? start : start + length);
    }, text),
  );

function parseOrRefuse(bytes: Buffer, path: string): Plan | undefined {
  try {
    return parsePlan(bytes, path);
  } catch (error) {
    if (!(error instanceof RalphError)) throw error;
    assert.match(error.message, /^p(\.yaml)?:[1-9]\d*: \S/);
    return undefined;
  }
}

test('any input gives a located error, or phases that can be worked through to the end', () => {
  const input = fc.oneof(
    fc.uint8Array(),
    fc.json(),
    fc.array(piece, { maxLength: 30, size: 'max' }).map((pieces) => pieces.join('')),
    shape.chain(({ text }) => damaged(text)),
  );
  const property = fc.property(input, fc.constantFrom('p', 'p', 'p.yaml'), (content, path) => {
    let plan = parseOrRefuse(Buffer.from(content), path);
    if (!plan) return;
    assert.ok(plan.phases.length > 0);
    assert.equal(new Set(plan.phases.map(({ key }) => key)).size, plan.phases.length);
    while (!isFinished(plan)) plan = markPhase(plan, readyPhases(plan)[0].key, 'done');
    assert.deepEqual(readingOf(parsePlan(plan.bytes, path).phases), readingOf(plan.phases));
  });
  fc.assert(property, { seed, numRuns: 3000 });
});

test('no edit during a run finishes, drops, excuses or arms a phase', () => {
  const edits = shape.chain(({ path, text }) =>
    fc.tuple(fc.constant(parsePlan(Buffer.from(text), path)), damaged(text)),
  );
  const property = fc.property(edits, ([before, edited]) => {
    const { plan, added } = reconcilePlan(before, Buffer.from(edited));
    assert.deepEqual(readingOf(parsePlan(plan.bytes, plan.path).phases), readingOf(plan.phases));
    assert.equal(plan.phases.length, before.phases.length + added.length);
    for (const was of before.phases) {
      const [now] = plan.phases.filter(({ key }) => key === was.key);
      assert.deepEqual([now.title, now.done, now.verify, now.allow], [was.title, was.done, was.verify, was.allow]);
      assert.ok(was.optional || !now.optional);
    }
    assert.ok(added.every(({ done, verify, allow }) => !done && verify.length === 0 && !allow.checkChanges));
  });
  fc.assert(property, { seed, numRuns: 1000 });
});

test.run();
