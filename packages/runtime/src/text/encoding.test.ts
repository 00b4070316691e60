import assert from 'node:assert/strict';
import fc from 'fast-check';
import { test } from 'uvu';
import { decode, encode } from './encoding.js';

const latin1 = (text: string) => Buffer.from(text, 'latin1');

for (const [name, bytes, text] of [
  ['UTF-8 with a byte-order mark', Buffer.from('\uFEFFCafé'), 'Café'],
  ['UTF-8 with a stray byte', Buffer.concat([Buffer.from('Café 茶 🙂 it'), latin1('\x92s')]), 'Café 茶 🙂 it’s'],
  ['UTF-8 with a mark and a stray byte', Buffer.concat([Buffer.from('\uFEFFCafé '), latin1('\xe9')]), 'Café é'],
  ['UTF-16LE without a mark', Buffer.from('Café', 'utf16le'), 'Café'],
  ['UTF-16BE without a mark', Buffer.from('Café', 'utf16le').swap16(), 'Café'],
  ['Windows-1252', latin1('\x84Fu\xdf\x93 \x93CAF\xc9\x94 \x805'), '„Fuß“ “CAFÉ” €5'],
] as const) {
  test(`reads ${name}`, () => assert.equal(decode(bytes).text, text));
}

test('any bytes are written back as they were', () => {
  const piece = fc.oneof(
    fc.uint8Array({ maxLength: 4 }),
    fc.uint8Array({ min: 0x80, maxLength: 4 }),
    fc.constantFrom(Buffer.from('é'), Buffer.from('🙂'), latin1('é'), Buffer.from('\uFEFF'), latin1('\xed\xa0\x80')),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const bytes = Buffer.concat(pieces);
    return encode(decode(bytes)).equals(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test.run();
