import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { RalphError } from '../errors.js';

export interface Decoded {
  /** Without the byte-order mark. */
  text: string;
  /** What the byte-order mark says. A file without one is UTF-8. */
  bom: 'utf-8' | 'utf-16le' | 'utf-16be' | null;
}

/** Reads bytes as a browser does. Those that are not valid become U+FFFD. */
export function decode(bytes: Uint8Array): Decoded {
  return { text: legacyHookDecode(bytes), bom: getBOMEncoding(bytes) };
}

/** For a file of which no character may be lost: `encode` gives the same bytes back. */
export function decodeExactly(bytes: Uint8Array, name: string): Decoded {
  const decoded = decode(bytes);
  const lost = decoded.text.indexOf('\uFFFD');
  if (lost < 0 || encode(decoded).equals(bytes)) return decoded;
  const line = decoded.text.slice(0, lost).split(/\r\n?|\n/).length;
  throw new RalphError(`${name}:${line}: this is not UTF-8 text.`, 'Save the file with the encoding UTF-8.');
}

export function encode({ text, bom }: Decoded): Buffer {
  if (!bom) return Buffer.from(text);
  const bytes = Buffer.from(`\uFEFF${text}`, bom === 'utf-8' ? 'utf8' : 'utf16le');
  return bom === 'utf-16be' ? bytes.swap16() : bytes;
}
