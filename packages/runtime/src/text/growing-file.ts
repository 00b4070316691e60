import { closeSync, openSync, readSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import { unlessFailing } from './files.js';

const CHUNK = 256 * 1024;

/**
 * Reads a file to which another process appends. Each call hands on what has arrived since the
 * one before, in pieces, so size costs no memory. A missing file is an empty one.
 */
export function growingFile(path: string, onText: (text: string) => void): () => void {
  const decoder = new StringDecoder('utf8');
  let offset = 0;
  return () => {
    const file = unlessFailing(['ENOENT'], () => openSync(path, 'r'));
    if (file === undefined) return;
    try {
      const buffer = Buffer.allocUnsafe(CHUNK);
      for (let size; (size = readSync(file, buffer, 0, CHUNK, offset)) > 0; offset += size) {
        onText(decoder.write(buffer.subarray(0, size)));
      }
    } finally {
      closeSync(file);
    }
  };
}
