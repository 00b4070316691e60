import type { ParseErrorCode } from 'jsonc-parser';
import { jsonc, jsonFault, unpasted } from '../../text/json.js';
import { conflict, CONFLICT_MARKER, LIMITS, Refusal, tooDeep, tooMany, tooManyPhases } from '../refusal.js';

/** A JSON value and where it stands. */
export interface Value {
  type: 'object' | 'array' | 'literal';
  literal?: string | number | boolean | null;
  children: Value[];
  start: number;
  end: number;
  line: number;
  /** Set for the value of a property. `name` is in lower case, without `_`, `-` and spaces. */
  key?: { name: string; written: string; start: number; end: number };
}

/** Reads JSON with comments and trailing commas. It stops at the first fault or limit, before either can cost time. */
export function parseTree(text: string): Value {
  const top: Value = { type: 'array', children: [], start: 0, end: text.length, line: 1 };
  const open = [top];
  let key: Value['key'];
  let values = 0;
  const add = (type: Value['type'], start: number, length: number, line: number, literal?: Value['literal']): Value => {
    const value: Value = { type, literal, children: [], start, end: start + length, line: line + 1, key };
    const siblings = open.at(-1)?.children.push(value) ?? 0;
    if (type === 'object' && siblings > LIMITS.phases) throw tooManyPhases(value.line);
    if (++values > LIMITS.values) throw tooMany('values', LIMITS.values, value.line);
    key = undefined;
    return value;
  };
  const begin = (type: Value['type']) => (start: number, length: number, line: number) => {
    if (open.length > LIMITS.depth) throw tooDeep(line + 1);
    open.push(add(type, start, length, line));
  };
  const end = (start: number, length: number): void => {
    const value = open.pop();
    if (value) value.end = start + length;
  };
  jsonc().visit(
    unpasted(text),
    {
      onObjectBegin: begin('object'),
      onArrayBegin: begin('array'),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (written, start, length) => {
        key = { name: written.toLowerCase().replace(/[-_ ]/g, ''), written, start, end: start + length };
      },
      onLiteralValue: (literal: Value['literal'], start, length, line) =>
        void add('literal', start, length, line, literal),
      onError: (code, start, _length, line) => {
        throw invalid(code, text.slice(start, start + 40), line + 1);
      },
    },
    { allowTrailingComma: true },
  );
  return top.children[0] ?? top;
}

/** The properties with these names, in the order of the names. One that stands twice is refused. */
export function fields(object: Value, names: readonly string[]): Value[] {
  return names.flatMap((name) => {
    const [first, second] = object.children.filter((child) => child.key?.name === name);
    if (second) throw new Refusal(second.line, `"${second.key?.written}" is given twice`, 'Delete one of the two.');
    return first ?? [];
  });
}

/** The texts in a value, at any depth. */
export function textsOf(value: Value): string[] {
  if (value.type === 'array') return value.children.flatMap(textsOf);
  if (value.type === 'object') {
    const told = fields(value, ['title', 'task', 'name', 'description', 'text']);
    const text = (told.length > 0 ? told : value.children).flatMap(textsOf).join(': ');
    return text ? [text] : [];
  }
  const text = typeof value.literal === 'boolean' ? '' : String(value.literal ?? '').trim();
  return text ? [text] : [];
}

function invalid(code: ParseErrorCode, found: string, line: number): Refusal {
  if (CONFLICT_MARKER.test(found.replace(/[\r\n].*/s, ''))) return conflict(line);
  const { cause, remedy } = jsonFault(code, found);
  return new Refusal(line, cause, remedy);
}
