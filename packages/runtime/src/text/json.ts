import { createRequire } from 'node:module';
import type * as Jsonc from 'jsonc-parser';
import { RalphError } from '../errors.js';
import { decode } from './encoding.js';
import type * as JsonSchema from '@cfworker/json-schema';

/** Parses JSON as people save it: in any encoding, with comments and trailing commas. */
export function parseJson(content: Uint8Array | string, path: string): unknown {
  const text = typeof content === 'string' ? content : decode(content).text;
  try {
    return JSON.parse(text);
  } catch {
    const errors: Jsonc.ParseError[] = [];
    const value: unknown = jsonc().parse(unpasted(text), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (!error) return value;
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length;
    const [cause, remedy] = jsonFault(error.error, text.slice(error.offset, error.offset + 40));
    throw new RalphError(`${path}:${line}: ${cause}.`, remedy);
  }
}

/** Text pasted from a page or a chat comes with no-break spaces, or inside a code fence. Offsets stay the same. */
export function unpasted(text: string): string {
  return text.replace(/^(?:```\w*|[ \t]*\u00a0[ \t\u00a0]*)/gm, (extra) => extra.replace(/[^\t]/g, ' '));
}

/** Words for a parser's error, given the text that stands there. */
export function jsonFault(code: Jsonc.ParseErrorCode, found: string): [cause: string, remedy: string] {
  if (/^(?:<{7}|>{7})(?:\s|$)/.test(found)) return ['merge-conflict markers', 'Resolve the conflict, then run again.'];
  const name = jsonc().printParseErrorCode(code);
  const word = name === 'InvalidSymbol' ? /^\w+/.exec(found)?.[0] : undefined;
  if (word)
    return [`invalid JSON: the bare word ${word}`, 'Put text in double quotes. Only true, false and null go without.'];
  if (/^['‘’“”]/.test(found)) return [`invalid JSON: the quotation mark ${found[0]}`, 'Use straight double quotes.'];
  return [`invalid JSON: ${name.replace(/\B[A-Z]/g, ' $&').toLowerCase()}`, 'Correct that line.'];
}

/** Loaded when it is needed: that takes longer than all the reading in `ralph status`. */
export function jsonc(): typeof Jsonc {
  return createRequire(import.meta.url)('jsonc-parser') as typeof Jsonc;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A test of parsed JSON against a draft 7 schema. Unknown keys pass at any depth, since a later release may add them. */
export function schemaTest(schema: object): (value: unknown) => boolean {
  let validator: JsonSchema.Validator | undefined;
  return (value) => (validator ??= compile(schema)).validate(value).valid;
}

/** The library is loaded at the first test, so a command that finds no stored file does not wait for it. */
function compile(schema: object): JsonSchema.Validator {
  const { Validator } = createRequire(import.meta.url)('@cfworker/json-schema') as typeof JsonSchema;
  const open = JSON.stringify(schema, (key, value: unknown) =>
    key === 'additionalProperties' && !value ? undefined : value,
  );
  return new Validator(JSON.parse(open) as JsonSchema.Schema, '7');
}
