import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { RalphError } from '../errors.js';
import { decode } from './encoding.js';

/** Parses JSON as people save it: in any encoding, with comments and trailing commas. */
export function parseJson(content: Uint8Array | string, path: string): unknown {
  const text = typeof content === 'string' ? content : decode(content).text;
  try {
    return JSON.parse(text);
  } catch {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true });
    const [error] = errors;
    if (!error) return value;
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length;
    const cause = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new RalphError(`${path}:${line}: invalid JSON: ${cause}.`, 'Correct that line.');
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
