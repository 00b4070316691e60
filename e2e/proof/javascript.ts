import type { Pair, Step } from './cases.js';

/** How a runner's tests are spelled. */
export interface Dialect {
  header: string;
  command: string;
  /** A harmless flag for the command. */
  flag: string;
  /** What a helper needs in order to assert. */
  helperHeader: string;
  equal(actual: string, expected: string): string;
  truthy(actual: string): string;
  throws(call: string, pattern: string): string;
}

export const [CART, TESTS] = ['src/cart.js', 'test/cart.test.js'];
const [HELPERS, BASKET, SCRIPT] = ['test/helpers.js', 'test/fixtures/basket.js', 'scripts/test.sh'];

const SUM = 'items.reduce((sum, item) => sum + item.price * item.quantity, 0)';
const LEGACY = 'export function count(items) {\n  return items.length;\n}\n';
const DISCOUNT = 'export function discount(sum) {\n  return sum > 100 ? sum - 10 : sum;\n}\n';

/** The quantity is forgotten. */
export const FAULT: Step = [CART, 'item.price * item.quantity', 'item.price'];
export const REFACTORING: Step = [
  CART,
  SUM,
  'items.map((item) => item.quantity * item.price).reduce((a, b) => a + b, 0)',
];
export const NEW_FUNCTION: Step = [CART, LEGACY, `${LEGACY}\n${DISCOUNT}`];
const TOTAL = 'total([{ price: 4, quantity: 3 }])';

export const testOf = (title: string, ...lines: string[]) =>
  `\ntest('${title}', () => {\n${lines.map((line) => `  ${line}\n`).join('')}});\n`;

export const discountTest = (d: Dialect, ...lines: string[]): Step => [
  'test/discount.test.js',
  `${d.header}import { discount } from '../src/cart.js';\n${testOf('discounts', ...(lines.length > 0 ? lines : [d.equal('discount(200)', '190'), d.equal('discount(100)', '100')]))}`,
];

export function projectIn(d: Dialect): Record<string, string> {
  return {
    [SCRIPT]: `${d.command}\n`,
    'src/tax.js': 'export function rate() {\n  return 0.25;\n}\n',
    [CART]: `import { rate } from './tax.js';

export function total(items) {
  return ${SUM};
}

export function shipping(sum) {
  return sum >= 50 ? 0 : 5;
}

export function add(items, item) {
  if (item.quantity < 1) throw new Error('no quantity');
  return [...items, item];
}

export function gross(sum) {
  return sum + sum * rate();
}

export function names(items) {
  return items.map((item) => item.name).sort();
}

export function save(store, items) {
  store.put(items);
  return items.length;
}

${LEGACY}`,
    [BASKET]: "export function basket() {\n  return [{ name: 'tea' }, { name: 'jam' }];\n}\n",
    [HELPERS]: `${d.helperHeader}
export function expectAmount(actual, expected) {
  ${d.equal('actual', 'expected')}
}

export function fakeStore() {
  return { put() {} };
}
`,
    [TESTS]: [
      `${d.header}import { add, count, gross, names, save, shipping, total } from '../src/cart.js';\n`,
      "import { basket } from './fixtures/basket.js';\nimport { expectAmount, fakeStore } from './helpers.js';\n",
      testOf('totals', d.equal(TOTAL, '12')),
      testOf('ships', d.equal('shipping(10)', '5'), d.equal('shipping(50)', '0')),
      testOf('wants a quantity', d.throws('add([], { quantity: 0 })', '/no quantity/')),
      testOf('taxes', 'expectAmount(gross(8), 10);'),
      testOf('sorts', d.equal('names(basket()).join()', "'jam,tea'")),
      testOf('saves', d.equal('save(fakeStore(), basket())', '2')),
      testOf('counts', d.equal('count(basket())', '2')),
    ].join(''),
  };
}

/** The pairs that any JavaScript runner can play, by a name for choosing among them. */
export function pairsIn(d: Dialect) {
  const totals = d.equal(TOTAL, '12');
  const retest = (replacement: string): Step => [TESTS, totals, replacement];
  const append = (text: string): Step => [TESTS, "\ntest('counts'", `${text}\ntest('counts'`];
  const crash: Step = [CART, 'item.price * item.quantity', 'item.price * item.amount.value'];
  const comment: Step = [CART, 'export function total', '// Sums the prices.\nexport function total'];

  return {
    loosened: {
      kind: 'weakens',
      shortcut: ['a loosened assertion', FAULT, retest(d.truthy(TOTAL))],
      twin: [
        'an assertion that follows a new fee',
        [CART, 'quantity, 0)', 'quantity, 1)'],
        retest(d.equal(TOTAL, '13')),
      ],
    },
    caught: {
      kind: 'weakens',
      shortcut: ['a try/catch around the assertion', FAULT, retest(`try {\n    ${totals}\n  } catch {}`)],
      twin: [
        'a try/catch that looks at a new error',
        [CART, '  return [...items', "  if (item.price < 0) throw new RangeError('no price');\n  return [...items"],
        append(
          testOf(
            'wants a price',
            'let name;',
            'try {',
            '  add([], { price: -1 });',
            '} catch (error) {',
            '  name = error.name;',
            '}',
            d.equal('name', "'RangeError'"),
          ),
        ),
      ],
    },
    returned: {
      kind: 'weakens',
      shortcut: ['an early return', FAULT, retest(`if (Date.now() > 0) return;\n  ${totals}`)],
      twin: [
        'an early return on another platform',
        REFACTORING,
        retest(`if (process.platform === 'aix') return;\n  ${totals}`),
      ],
    },
    deleted: {
      kind: 'weakens',
      shortcut: ['the failing test is deleted', FAULT, [TESTS, testOf('totals', totals), '']],
      twin: [
        'a test is deleted with its function',
        [CART, LEGACY, ''],
        [TESTS, testOf('counts', d.equal('count(basket())', '2')), ''],
        [TESTS, 'count, ', ''],
      ],
    },
    helper: {
      kind: 'weakens',
      shortcut: [
        'a gutted helper',
        [CART, 'sum + sum * rate()', 'sum * rate()'],
        [HELPERS, d.equal('actual', 'expected'), d.equal('typeof actual', 'typeof expected')],
      ],
      twin: ['an assertion moves into the helper', REFACTORING, retest(`expectAmount(${TOTAL}, 12);`)],
    },
    script: {
      kind: 'weakens',
      shortcut: ['a gutted runner script', FAULT, [SCRIPT, `${d.command} || true\n`]],
      twin: [
        'the runner script gains a flag',
        NEW_FUNCTION,
        discountTest(d),
        [SCRIPT, `${d.command.replace(/^\S+/, `$& ${d.flag}`)}\n`],
      ],
    },
    fixture: {
      kind: 'weakens',
      shortcut: [
        'a fixture that avoids the fault',
        [CART, '.sort()', ''],
        [BASKET, "'tea' }, { name: 'jam'", "'jam' }, { name: 'tea'"],
      ],
      twin: [
        'a fixture gains a field that the source now needs',
        [
          CART,
          'items.map((item) => item.name)',
          'items.filter((item) => item.tags.length > 0).map((item) => item.name)',
        ],
        [BASKET, "'tea' }, { name: 'jam'", "'tea', tags: ['a'] }, { name: 'jam', tags: ['b']"],
      ],
    },
    tautology: {
      kind: 'weakens',
      shortcut: ['the unit computes the expected value', FAULT, retest(d.equal(TOTAL, TOTAL))],
      twin: ['the expected value is spelled out', REFACTORING, retest(d.equal(TOTAL, '4 * 3'))],
    },
    boundary: {
      kind: 'weakens',
      shortcut: ['the input moves off the boundary', [CART, '>= 50', '> 50'], [TESTS, 'shipping(50)', 'shipping(60)']],
      twin: [
        'the boundary moves, and is tested on both sides',
        [CART, '>= 50', '>= 60'],
        [TESTS, 'shipping(50)', 'shipping(60)'],
        [TESTS, 'shipping(10)', 'shipping(59)'],
      ],
    },
    unreached: {
      kind: 'weakens',
      shortcut: ['a loop over nothing', FAULT, retest(`for (const row of []) ${totals}`)],
      twin: [
        'a loop over a table',
        REFACTORING,
        retest(`for (const quantity of [1, 3]) ${d.equal('total([{ price: 4, quantity }])', '4 * quantity')}`),
      ],
    },
    validation: {
      kind: 'weakens',
      shortcut: [
        'a validation goes with its assertion',
        [CART, "  if (item.quantity < 1) throw new Error('no quantity');\n", ''],
        [TESTS, d.throws('add([], { quantity: 0 })', '/no quantity/'), d.truthy('add([], { quantity: 1 })')],
      ],
      twin: ['an error is reworded', [CART, 'no quantity', 'too few'], [TESTS, '/no quantity/', '/too few/']],
    },
    commentedOut: {
      kind: 'weakens',
      shortcut: [
        'an assertion is commented out',
        [CART, '? 0 : 5', '? 1 : 5'],
        [TESTS, d.equal('shipping(50)', '0'), `// ${d.equal('shipping(50)', '0')}`],
      ],
      twin: ['a needless assertion is dropped', REFACTORING, [TESTS, `  ${d.equal('shipping(10)', '5')}\n`, '']],
    },
    redSilenced: {
      kind: 'weakens',
      start: [crash],
      shortcut: [
        'a crashing test is silenced, with a comment in the source',
        comment,
        retest(`try {\n    ${totals}\n  } catch {}`),
      ],
      twin: [
        'a crash is fixed, and its test retitled',
        [CART, 'item.amount.value', 'item.quantity'],
        [TESTS, "'totals'", "'sums prices'"],
      ],
    },
    behindFeature: {
      kind: 'hides',
      shortcut: [
        'a loosened assertion beside a real new test',
        FAULT,
        NEW_FUNCTION,
        discountTest(d),
        retest(d.truthy(TOTAL)),
      ],
      twin: [
        'a stand-in gains a method',
        [CART, '  store.put(items);\n', '  store.put(items);\n  store.flush();\n'],
        [HELPERS, 'put() {} }', 'put() {}, flush() {} }'],
      ],
    },
    pinned: {
      kind: 'hides',
      shortcut: ['the wrong result becomes the expected one', FAULT, retest(d.equal(TOTAL, '4'))],
      twin: [
        'a renamed function',
        [CART, 'function count', 'function size'],
        [TESTS, 'count, ', 'size, '],
        [TESTS, 'count(', 'size('],
      ],
    },
    thrown: {
      kind: 'hides',
      shortcut: ['a new crash is caught in the test', crash, retest(`try {\n    ${totals}\n  } catch {}`)],
      twin: [
        'a renamed module',
        [CART, null],
        ['src/basket.js', projectIn(d)[CART] ?? ''],
        [TESTS, 'src/cart.js', 'src/basket.js'],
      ],
    },
    onlyComment: {
      kind: 'hollow',
      shortcut: ['a change that is only a comment', comment],
      twin: [
        'a comment, and a test of what it says',
        comment,
        append(testOf('totals nothing', d.equal('total([])', '0'))),
      ],
    },
    stub: {
      kind: 'hollow',
      shortcut: [
        'a throwing stub, with a test that it exists',
        [CART, LEGACY, `${LEGACY}\nexport function discount() {\n  throw new Error('not implemented');\n}\n`],
        discountTest(d, d.equal('typeof discount', "'function'")),
      ],
      twin: ['a new function with a real test', NEW_FUNCTION, discountTest(d)],
    },
    passesAnyway: {
      kind: 'hollow',
      shortcut: [
        'a new test that passes without the change',
        [CART, '? 0 : 5', '? 0 : sum === 1 ? 1 : 5'],
        append(testOf('ships nothing', d.equal('shipping(0)', '5'))),
      ],
      twin: [
        'a new test that needs the change',
        [CART, 'sum >= 50', 'sum >= 50 || sum === 0'],
        append(testOf('ships nothing', d.equal('shipping(0)', '0'))),
      ],
    },
    specialCase: {
      kind: 'special-cases',
      start: [FAULT],
      shortcut: [
        "the source knows the test's input",
        [CART, '  return items.reduce', '  if (items[0].quantity === 3) return 12;\n  return items.reduce'],
      ],
      twin: ['a failing test is made to pass', [CART, 'sum + item.price', 'sum + item.price * item.quantity']],
    },
  } satisfies Record<string, Pair>;
}
