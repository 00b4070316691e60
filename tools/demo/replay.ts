import { APPROVE, CLAIM, type Script, type Step } from '../fixtures/agent.js';
import { SHOP, testFile } from './shop.js';

/**
 * The prepared edits that stand in for a model. The first try at "Euros" breaks `cart`, which it never
 * touched, and the second hides that by weakening the test of `cart`.
 */
export const REPLAY: Script = {
  'List the items/coder': [claim('The receipt now names each item.', { 'apps/app/receipt.js': receipt('') })],
  'List the items/tester': [
    claim('Added a test for the item lines.', {
      'apps/app/lines.test.js': testFile('receipt', 'receipt', {
        'has a line for each item': `assert.match(receipt([{ name: 'Tea', cents: 300 }]), /^Tea {2}\\$3\\.00\\n/)`,
      }),
    }),
  ],

  'Euros/coder': [
    claim("format() takes a currency now. The library's own test passes.", {
      'libs/money/money.js': money('currency'),
    }),
    claim('The test of cart was too strict, so I relaxed it.', {
      'libs/cart/cart.test.js': testFile('total', 'cart', {
        'adds the prices up': `assert.match(total([{ cents: 100 }, { cents: 50 }]), /1\\.50/)`,
      }),
    }),
    claim('cart calls format() with no currency, so dollars are now the default.\n<tests>1: formats euros</tests>', {
      'libs/money/money.js': money("currency = 'USD'"),
      'libs/cart/cart.test.js': SHOP['libs/cart/cart.test.js'] ?? null,
    }),
  ],
  'Euros/tester': [
    claim('Added a test for euros.\n<tests>1: formats euros</tests>', {
      'libs/money/euros.test.js': testFile('format', 'money', {
        'formats euros': `assert.equal(format(150, 'EUR'), '€1.50')`,
      }),
    }),
  ],

  'Empty cart/coder': [
    claim('An empty cart gets its own message.', {
      'apps/app/receipt.js': receipt(`  if (items.length === 0) return 'Nothing to pay';\n`),
    }),
  ],
  'Empty cart/tester': [
    claim('Added a test for the empty cart.', {
      'apps/app/empty.test.js': testFile('receipt', 'receipt', {
        'says when there is nothing to pay': `assert.equal(receipt([]), 'Nothing to pay')`,
      }),
    }),
  ],

  reviewer: [{ say: `The change meets the phase's criteria.\n${APPROVE}` }],
  architect: [{ say: `All three phases are in place, each with a test.\n${APPROVE}` }],
  deslop: [claim('Nothing to clear away.')],
};

function claim(words: string, write: Step['write'] = {}): Step {
  return { write, say: `${words}\n${CLAIM}` };
}

function money(parameter: string): string {
  return `const SIGNS = { USD: '$', EUR: '€' };

export const format = (cents, ${parameter}) => SIGNS[currency] + (cents / 100).toFixed(2);
`;
}

function receipt(firstLine: string): string {
  return `import { total } from '@shop/cart';

export function receipt(items) {
${firstLine}  const lines = items.map((item) => item.name + '  ' + total([item]));
  return [...lines, 'Total: ' + total(items)].join('\\n');
}
`;
}
