import type { Files } from '../../fixtures/folder.js';
import { range } from './figures.js';

const MODULES = 40;

type Dialect = (esModule: string) => string;

export const DIALECTS: Record<'vitest' | 'jest', Dialect> = {
  vitest: (text) => text,
  jest: (text) =>
    text
      .replace(/^import (\{.*\}) from ('.*');/gm, 'const $1 = require($2);')
      .replace(/^export ((?:async )?function (\w+))/gm, 'exports.$2 = $2;\n$1'),
};

/**
 * A project of 40 modules, each with a file of 20 tests in about 130 lines. Every test reads from a store, which answers
 * after 10 ms. The runner's functions are globals.
 */
export function shopOf(dialect: Dialect): Files {
  const modules = range(MODULES).flatMap((n) => [
    [sourcePath(n), dialect(moduleOf(n))],
    [testPath(n), dialect(testsOf(n))],
  ]);
  return { ...Object.fromEntries(modules), 'src/money.js': dialect(MONEY), 'src/store.js': dialect(STORE) };
}

/** A function for the nth module, with its tests, and its lines as Stryker names them. */
export function featureOf(n: number, dialect: Dialect): { files: Files; lines: string } {
  const [before, after] = [dialect(moduleOf(n)), dialect(moduleOf(n) + FEATURE)];
  const tests = dialect(testsOf(n).replace('{ cheapest,', '{ shipping, cheapest,') + FEATURE_TESTS);
  return {
    files: { [sourcePath(n)]: after, [testPath(n)]: tests },
    lines: `${sourcePath(n)}:${before.split('\n').length}-${after.split('\n').length - 1}`,
  };
}

const sourcePath = (n: number): string => `src/orders${n}.js`;
const testPath = (n: number): string => `test/orders${n}.test.js`;

const MONEY = `export function cents(amount) {
  return Math.round(amount * 100) / 100;
}
`;

const STORE = `export function storeWith(orders) {
  return {
    async read(id) {
      await new Promise((resolve) => setTimeout(resolve, 10));
      if (!(id in orders)) throw new Error('There is no such order');
      return orders[id];
    },
  };
}
`;

const moduleOf = (n: number): string => `import { cents } from './money.js';

const FEE = ${n};

export async function total(store, id) {
  const { lines } = await store.read(id);
  return cents(lines.reduce((sum, line) => sum + line.price * line.count, FEE));
}

export async function count(store, id) {
  const { lines } = await store.read(id);
  return lines.reduce((sum, line) => sum + line.count, 0);
}

export async function cheapest(store, id) {
  const { lines } = await store.read(id);
  return [...lines].sort((a, b) => a.price - b.price)[0];
}

export async function names(store, id) {
  const { lines } = await store.read(id);
  return lines.map((line) => line.name.toUpperCase());
}
`;

function testsOf(n: number): string {
  const expected: Record<string, (count: number) => unknown> = {
    total: (count) => n + 3 * count + 8,
    count: (count) => count + 1,
    cheapest: (count) => ({ name: 'tea', price: 3, count }),
    names: () => ['TEA', 'POT'],
  };
  const groups = Object.entries(expected).map(([name, of]) => {
    const tests = range(5).map(
      (count) => `  it('is right for ${count} teas', async () => {
    const store = storeWith({ a: { lines: [{ name: 'tea', price: 3, count: ${count} }, POT] } });
    const result = await ${name}(store, 'a');
    expect(result).toEqual(${JSON.stringify(of(count))});
  });\n`,
    );
    return `describe('${name}', () => {\n${tests.join('\n')}});\n`;
  });
  return `import { cheapest, count, names, total } from '../${sourcePath(n)}';
import { storeWith } from '../src/store.js';

const POT = { name: 'pot', price: 8, count: 1 };

${groups.join('\n')}`;
}

const FEATURE = `
export async function shipping(store, id) {
  const { lines, country, express } = await store.read(id);
  if (lines.length === 0) return 0;
  let weight = 0;
  for (const line of lines) weight += line.grams * line.count;
  const base = country === 'NL' ? 4 : 9;
  const heavy = weight > 2000 ? (weight - 2000) / 500 : 0;
  return cents(express && weight < 10000 ? (base + heavy) * 2 : base + heavy);
}
`;

const FEATURE_TESTS = `
describe('shipping', () => {
  const costOf = (order) => shipping(storeWith({ a: { country: 'NL', ...order } }), 'a');

  it('is free for an empty order', async () => {
    expect(await costOf({ lines: [] })).toBe(0);
  });

  it('costs more abroad', async () => {
    expect(await costOf({ lines: [{ grams: 100, count: 2 }], country: 'BE' })).toBe(9);
  });

  it('grows with the weight', async () => {
    expect(await costOf({ lines: [{ grams: 1500, count: 2 }] })).toBe(6);
  });

  it('doubles for express', async () => {
    expect(await costOf({ lines: [{ grams: 1500, count: 2 }], express: true })).toBe(12);
  });
});
`;
