import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import type Iconv from 'iconv-lite';

/** `latin1` is Windows-1252, as on the web. */
export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

export interface Decoded {
  /** Without the byte-order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
  /** The bytes of a UTF-8 file that has stray ones. `encode` needs them to leave those as they are. */
  original?: Uint8Array;
}

/**
 * In bytes read as Latin-1: one UTF-8 character, or else one stray byte. "É" or "ß" before a
 * Windows quotation mark is valid UTF-8 by accident, and is taken for two bytes.
 */
const CHARACTER = /(?![Éß])[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;

/**
 * Reads a file as editors save it. `encode` gives the same bytes back. Detectors such as
 * chardet guess one encoding for a whole file, so one stray byte would garble all the rest.
 */
export function decode(bytes: Uint8Array): Decoded {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const utf16 = utf16Of(buffer);
  if (utf16) return withoutBom(iconv().decode(buffer, utf16, { stripBOM: false }), utf16);
  if (isUtf8(buffer)) return withoutBom(buffer.toString(), 'utf8');
  const text = buffer.toString('latin1').replace(CHARACTER, characterOf);
  return text.length === buffer.length ? withoutBom(text, 'latin1') : { ...withoutBom(text, 'utf8'), original: buffer };
}

/** Text that Windows-1252 cannot hold is written as UTF-8. */
export function encode({ text, encoding, bom, original }: Decoded): Buffer {
  const whole = bom ? `\uFEFF${text}` : text;
  if (original) return spelledLike(original, whole);
  if (encoding === 'utf8') return Buffer.from(whole);
  if (encoding !== 'latin1') return iconv().encode(whole, encoding);
  const codes = [...whole].map((character) => windows1252().indexOf(character));
  return codes.includes(-1) ? Buffer.from(whole) : Buffer.from(codes);
}

function utf16Of(buffer: Buffer): Encoding | undefined {
  const [first, second] = buffer;
  if (buffer.length === 0 || buffer.length % 2 === 1) return undefined;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? 'utf16be' : undefined;
}

function withoutBom(text: string, encoding: Encoding): Decoded {
  const bom = text.startsWith('\uFEFF');
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

function characterOf(bytes: string): string {
  if (bytes.length === 1) return windows1252().charAt(bytes.charCodeAt(0));
  const buffer = Buffer.from(bytes, 'latin1');
  return isUtf8(buffer) ? buffer.toString() : bytes.replace(/./gs, characterOf);
}

/** The third "é" of the text gets the bytes of the original's third "é", and so on. What is new is UTF-8. */
function spelledLike(original: Uint8Array, text: string): Buffer {
  const spellings = new Map<string, string[]>();
  for (const match of (Buffer.from(original).toString('latin1').match(CHARACTER) ?? []).reverse()) {
    for (const bytes of (isUtf8(Buffer.from(match, 'latin1')) ? [match] : [...match]).reverse()) {
      const character = characterOf(bytes);
      if (!spellings.get(character)?.push(bytes)) spellings.set(character, [bytes]);
    }
  }
  const spell = (character: string): string =>
    spellings.get(character)?.pop() ?? Buffer.from(character).toString('latin1');
  return Buffer.from(text.replace(/\P{ASCII}/gu, spell), 'latin1');
}

let codePage: string | undefined;

/** The character of each byte. The five that have none keep their number, so even another code page survives a rewrite. */
function windows1252(): string {
  return (codePage ??= iconv()
    .decode(Buffer.from([...Array(256).keys()]), 'windows-1252')
    .replace(/\uFFFD/g, (_, byte: number) => String.fromCharCode(byte)));
}

/** Loaded on demand, since nearly every file is UTF-8. */
function iconv(): typeof Iconv {
  return createRequire(import.meta.url)('iconv-lite') as typeof Iconv;
}
