import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { UsageError } from '../errors.js';
import { decodeExactly } from '../text/encoding.js';

/** Far above what any model takes in. */
const MOST_BYTES = 10 * 1024 * 1024;

/** Reads an argument that is a text, the path of a file in one of the `folders`, or `-` for standard input. */
export async function readTextArgument(word: string, folders?: string[]): Promise<{ text: string; path?: string }> {
  const path = word === '-' ? undefined : fileNamedBy(word, folders);
  const text = word === '-' ? await readStandardInput() : path ? textOf(readFileSync(path), path) : word;
  if (text.trim() !== '') return { text, path };
  throw new UsageError(
    `${word === '-' ? 'Standard input' : (path ?? 'The text')} is empty.`,
    'Say what is to be done.',
  );
}

/** A mistyped path must not become an agent's whole instruction. */
export function fileNamedBy(word: string, folders = ['.']): string | undefined {
  const path = folders.map((folder) => resolve(folder, word)).find(isFile);
  if (path && statSync(path).size > MOST_BYTES) throw tooLong(word);
  const oneWord = !/\s/.test(word) && !/^https?:\/\//.test(word);
  const pathLike = oneWord
    ? /[\\/]|\.[a-z]\w{0,7}$/i.test(word)
    : /^(\.{0,2}[\\/]|[a-z]:\\).*\.(md|markdown|txt)$/i.test(word);
  if (path || !pathLike) return path;
  throw new UsageError(`There is no file ${word}.`, 'Correct the path. To pass it as text, put it in a sentence.');
}

/** Most texts are too long, or too odd, to be a path at all, and `statSync` throws at those. */
function isFile(path: string): boolean {
  return existsSync(path) && !statSync(path).isDirectory();
}

async function readStandardInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MOST_BYTES) throw tooLong('Standard input');
    chunks.push(chunk);
  }
  return textOf(Buffer.concat(chunks), 'Standard input');
}

function textOf(bytes: Buffer, name: string): string {
  const { text } = decodeExactly(bytes, name);
  if (text.includes('\0')) throw new UsageError(`${name} is not text.`, 'Give a Markdown or text file.');
  return text;
}

function tooLong(name: string): UsageError {
  return new UsageError(`${name} holds more than 10 MB.`, 'Shorten it, or name the file in a short text.');
}
