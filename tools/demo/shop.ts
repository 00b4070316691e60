import type { Files } from '../fixtures/folder.js';

export const DEMO_NX_VERSION = '24.0.6';

/** A small workspace that knows nothing of Ralph: `app` uses `cart`, which uses `money`. */
export const SHOP: Files = {
  '.gitignore': 'node_modules\n.nx\n',
  'package.json': { name: 'shop', private: true, workspaces: ['apps/*', 'libs/*'] },
  'nx.json': {
    defaultBase: 'main',
    neverConnectToCloud: true,
    analytics: false,
    useDaemonProcess: false,
    targetDefaults: { test: { cache: true } },
  },

  'libs/money/package.json': manifest('money'),
  'libs/money/money.js': `export const format = (cents) => '$' + (cents / 100).toFixed(2);\n`,
  'libs/money/money.test.js': testFile('format', 'money', {
    'shows two decimals': `assert.match(format(150, 'USD'), /1\\.50/)`,
  }),

  'libs/cart/package.json': manifest('cart', 'money'),
  'libs/cart/cart.js': `import { format } from '@shop/money';

export const total = (items) => format(items.reduce((sum, item) => sum + item.cents, 0));
`,
  'libs/cart/cart.test.js': testFile('total', 'cart', {
    'adds the prices up': `assert.equal(total([{ cents: 100 }, { cents: 50 }]), '$1.50')`,
  }),

  'apps/app/package.json': manifest('app', 'cart'),
  'apps/app/receipt.js': `import { total } from '@shop/cart';

export const receipt = (items) => 'Total: ' + total(items);
`,
  'apps/app/receipt.test.js': testFile('receipt', 'receipt', {
    'ends with the total': `assert.match(receipt([{ name: 'Tea', cents: 300 }]), /Total: .*3\\.00$/)`,
  }),
};

export const PLAN = `# Better receipts

## Phases

1. [ ] List the items: the receipt has a line for each item, above the total
2. [ ] Euros: format() in libs/money takes a currency, USD or EUR
   - format(150, 'EUR') is "€1.50"
3. [ ] Empty cart: the receipt for no items says "Nothing to pay"

## Verification

- Every phase has a test
`;

function manifest(name: string, uses?: string): object {
  return {
    name: `@shop/${name}`,
    version: '1.0.0',
    private: true,
    type: 'module',
    ...(uses ? { dependencies: { [`@shop/${uses}`]: '*' } } : {}),
    ...(name === 'app' ? {} : { exports: `./${name}.js` }),
    scripts: { test: 'node --test --test-reporter=spec' },
    nx: { name },
  };
}

/** Tests of the export `subject` of the file `module`, as name to assertion. */
export function testFile(subject: string, module: string, cases: Record<string, string>): string {
  return [
    `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\nimport { ${subject} } from './${module}.js';\n`,
    ...Object.entries(cases).map(([name, assertion]) => `test('${name}', () => {\n  ${assertion};\n});\n`),
  ].join('\n');
}
