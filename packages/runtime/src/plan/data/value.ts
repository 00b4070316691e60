import { Refusal } from '../reading.js';
import type { Edit } from '../plan.js';

export type Literal = string | number | boolean | null;

/** A value of JSON or YAML, and where it stands. */
export interface Value {
  type: 'object' | 'array' | 'literal';
  literal?: Literal;
  children: Value[];
  start: number;
  end: number;
  line: number;
  /** Set for the value of a property. `name` is in lower case, without `_`, `-` and spaces. */
  key?: { name: string; written: string; start: number; end: number };
}

/** How to write into a file without disturbing its layout. */
export interface Syntax {
  format: 'json' | 'yaml';
  /** A phase, for messages. */
  example: string;
  replace(old: Value, literal: Literal, text: string): Edit;
  /** A new last property. */
  add(object: Value, name: string, literal: Literal, text: string): Edit;
}

export function keyOf(written: string, start: number, end: number): Value['key'] {
  return { name: written.toLowerCase().replace(/[-_ ]/g, ''), written, start, end };
}

/** The properties with these names, in the order of the names. One that stands twice is refused. */
export function fields(object: Value, names: readonly string[]): Value[] {
  return names.flatMap((name) => {
    const [first, second] = object.children.filter((child) => child.key?.name === name);
    if (second) throw new Refusal(second.line, `"${second.key?.written}" is given twice`, 'Delete one of the two.');
    return first ?? [];
  });
}

export function textsIn(object: Value, names: readonly string[]): string[] {
  return fields(object, names).flatMap(textsOf);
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
