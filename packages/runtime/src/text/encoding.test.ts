import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { RalphError } from '../errors.js';
import { decode, decodeExactly, encode } from './encoding.js';

const latin1 = (text: string) => Buffer.from(text, 'latin1');

for (const [name, bytes, text] of [
  ['UTF-8 with a byte-order mark', Buffer.from('\uFEFFCafé'), 'Café'],
  ['UTF-8 with a stray byte', Buffer.concat([Buffer.from('Café 茶 🙂 it'), latin1('\x92s')]), 'Café 茶 🙂 it\uFFFDs'],
  ['UTF-16LE', Buffer.from('\uFEFFCafé', 'utf16le'), 'Café'],
  ['UTF-16BE', Buffer.from('\uFEFFCafé', 'utf16le').swap16(), 'Café'],
] as const) {
  test(`reads ${name}`, () => assert.equal(decode(bytes).text, text));
}

test('a file in a code page is refused with its line, where no character may be lost', () => {
  assert.throws(() => decodeExactly(latin1('a\r\nCaf\xe9'), 'p.md'), { message: 'p.md:2: this is not UTF-8 text.' });
  assert.equal(decodeExactly(Buffer.from('\uFFFD'), 'p.md').text, '\uFFFD');
});

test('any bytes are written back as they were, or refused', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.constantFrom(Buffer.from('é'), Buffer.from('🙂'), Buffer.from('\uFEFF')),
    fc.constantFrom('\xff\xfe', '\xfe\xff', '\xed\xa0\x80').map(latin1),
  );
  const property = fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
    const bytes = Buffer.concat(pieces);
    try {
      return encode(decodeExactly(bytes, 'p')).equals(bytes);
    } catch (error) {
      return error instanceof RalphError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.run();
