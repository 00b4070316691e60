import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { decodeExactly, UsageError } from 'nx-ralph/internal';

/** Far above what any model takes in. */
const MOST_BYTES = 10 * 1024 * 1024;

/** Reads an argument that is a text, the path of a file, or `-` for standard input. */
export async function readTextArgument(word: string): Promise<{ text: string; path?: string }> {
  const path = word === '-' ? undefined : fileNamedBy(word);
  const text = word === '-' ? await readStandardInput() : path ? textOf(readFileSync(path), path) : word;
  if (text.trim() !== '') return { text, path };
  throw new UsageError(
    `${word === '-' ? 'Standard input' : (path ?? 'The text')} is empty.`,
    'Say what is to be done.',
  );
}

/** A mistyped path must not become an agent's whole instruction. */
export function fileNamedBy(word: string): string | undefined {
  const path = resolve(word);
  const oneWord = !/\s/.test(word) && !/^https?:\/\//.test(word);
  const pathLike = oneWord
    ? /[\\/]|\.[a-z]\w{0,7}$/i.test(word)
    : /^(\.{0,2}[\\/]|[a-z]:\\).*\.(md|markdown|txt)$/i.test(word);
  const size = sizeOfFile(path);
  if (size !== undefined && size > MOST_BYTES) throw tooLong(word);
  if (size !== undefined) return path;
  if (!pathLike) return undefined;
  throw new UsageError(`There is no file ${word}.`, 'Correct the path. To pass it as text, put it in a sentence.');
}

function sizeOfFile(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isDirectory() ? undefined : stats.size;
  } catch {
    // Most texts are too long, or too odd, to be a path at all.
    return undefined;
  }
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
