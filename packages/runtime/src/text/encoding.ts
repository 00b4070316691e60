export type Encoding = 'utf8' | 'utf16le' | 'utf16be' | 'latin1';

export interface Decoded {
  /** Without the byte-order mark. */
  text: string;
  encoding: Encoding;
  bom: boolean;
}

/** Reads a file as editors save it. `encode` gives the same bytes back. */
export function decode(bytes: Uint8Array): Decoded {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const encoding = detect(buffer);
  const text = encoding === 'utf16be' ? Buffer.from(buffer).swap16().toString('utf16le') : buffer.toString(encoding);
  const bom = text.startsWith('\uFEFF');
  return { text: bom ? text.slice(1) : text, encoding, bom };
}

export function encode({ text, encoding, bom }: Decoded): Buffer {
  const whole = bom ? `\uFEFF${text}` : text;
  return encoding === 'utf16be' ? Buffer.from(whole, 'utf16le').swap16() : Buffer.from(whole, encoding);
}

function detect(buffer: Buffer): Encoding {
  if (buffer.length >= 2 && buffer.length % 2 === 0) {
    const [first, second] = buffer;
    if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf16le';
    if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf16be';
  }
  // Latin-1 maps every byte to a character, so even an unknown code page survives a rewrite.
  return Buffer.from(buffer.toString('utf8')).equals(buffer) ? 'utf8' : 'latin1';
}
