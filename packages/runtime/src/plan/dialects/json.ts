import { jsonc, jsonFault, unpasted } from '../../text/json.js';
import { readData } from '../data/read.js';
import { keyOf, type Syntax, type Value } from '../data/value.js';
import { indentAt, lineEnding } from '../edit.js';
import { LIMITS, Refusal, tooDeep, tooMany, type Reading } from '../reading.js';
import type { PlanText } from '../markdown/document.js';

/** A list of tasks in JSON, whatever the file is called. */
export function readJson({ path, text, tag }: PlanText): Reading | undefined {
  const isJson = /\.json[c5]?$/i.test(path) || /^(?:\[\s*)?\{\s*["/]/.test(text.trimStart());
  return isJson ? readData(parseJsonTree(text), { text, tag, syntax: JSON_SYNTAX }) : undefined;
}

export const JSON_SYNTAX: Syntax = {
  format: 'json',
  example: '{ "title": "…", "passes": false }',
  replace: ({ start, end }, literal) => ({ start, end, text: JSON.stringify(literal) }),
  add(object, name, literal, text) {
    const last = object.children.at(-1) ?? object;
    const indent = indentAt(text, last.key?.start ?? 0);
    const space = text.charAt(last.start - 1) === ':' ? '' : ' ';
    const gap = indent === undefined ? space : lineEnding(text) + indent;
    const property = `${JSON.stringify(name)}:${space}${JSON.stringify(literal)}`;
    return { start: last.end, end: last.end, text: `,${gap}${property}` };
  },
};

/** Reads JSON with comments and trailing commas. It stops at the first fault or limit, before either can cost time. */
function parseJsonTree(text: string): Value {
  const top: Value = { type: 'array', children: [], start: 0, end: text.length, line: 1 };
  const open = [top];
  let key: Value['key'];
  let values = 0;
  const add = (type: Value['type'], start: number, length: number, line: number, literal?: Value['literal']): Value => {
    const value: Value = { type, literal, children: [], start, end: start + length, line: line + 1, key };
    const siblings = open.at(-1)?.children.push(value) ?? 0;
    if (type === 'object' && siblings > LIMITS.phases) throw tooMany('phases', value.line);
    if (++values > LIMITS.values) throw tooMany('values', value.line);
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
        key = keyOf(written, start, start + length);
      },
      onLiteralValue: (literal: Value['literal'], start, length, line) =>
        void add('literal', start, length, line, literal),
      onError: (code, start, _length, line) => {
        throw new Refusal(line + 1, ...jsonFault(code, text.slice(start, start + 40)));
      },
    },
    { allowTrailingComma: true },
  );
  return top.children[0] ?? top;
}
