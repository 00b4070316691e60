import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { unpasted } from '../../text/json.js';
import { readData } from '../data/read.js';
import { keyOf, type Syntax, type Value } from '../data/value.js';
import { lineEnding } from '../edit.js';
import { LIMITS, Refusal, refuseConflictMarker, splitLines, tooDeep, tooMany, type Reading } from '../reading.js';
import { cased } from '../status.js';
import { JSON_SYNTAX } from './json.js';
import type { PlanText } from '../markdown/document.js';

/** A list of tasks in YAML, with the same names as in JSON. */
export function readYaml({ path, text, tag }: PlanText): Reading | undefined {
  return /\.ya?ml$/i.test(path) ? readData(parseYaml(text), { text, tag, syntax: YAML }) : undefined;
}

export const YAML: Syntax = {
  format: 'yaml',
  example: '"- title: …", with "completed: false" beneath it',
  replace(old, literal, text) {
    const written = text.slice(old.start, old.end);
    const quote = /^["']/.exec(written)?.[0] ?? '';
    const value = typeof literal === 'boolean' ? cased(String(literal), written || 'false') : String(literal);
    return { start: old.start, end: old.end, text: written ? quote + value + quote : ` ${value}` };
  },
  add(object, name, literal, text) {
    if (text.charAt(object.start) === '{') return JSON_SYNTAX.add(object, name, literal, text);
    const column =
      object.start - Math.max(text.lastIndexOf('\n', object.start), text.lastIndexOf('\r', object.start)) - 1;
    // A comment stays on the line that it explains.
    const end = object.end + text.slice(object.end, object.end + 10_000).search(/[\r\n]|$/);
    return { start: end, end, text: `${lineEnding(text)}${' '.repeat(column)}${name}: ${String(literal)}` };
  },
};

/** A line's dash and key. A no-break space after either would make it part of the text. */
const BEFORE_VALUE = /^[ \t]*(?:-[ \u00a0]+)?(?:[\w-]+:[ \u00a0]+)?/gm;

/** Reads YAML into the same tree as JSON. */
export function parseYaml(original: string): Value {
  // These changes keep every offset.
  const text = unpasted(original.replace(/\r(?!\n)/g, '\n')).replace(BEFORE_VALUE, (lead) =>
    lead.replaceAll('\u00a0', ' '),
  );
  checkSize(splitLines(text));
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  const lineCounter = new yaml.LineCounter();
  // The library looks for repeated keys in quadratic time, and `fields` refuses those that matter.
  const document = yaml.parseDocument(text, { lineCounter, uniqueKeys: false, prettyErrors: false });
  const lineAt = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const [error] = document.errors;
  if (error) throw new Refusal(lineAt(error.pos[0]), ...faultOf(error));

  let values = 0;
  const convert = (node: unknown, depth: number, key?: Value['key']): Value => {
    const [start, end] = (yaml.isNode(node) && node.range) || [0, 0];
    const line = lineAt(start);
    if (depth > LIMITS.depth) throw tooDeep(line);
    if (++values > LIMITS.values) throw tooMany('values', line);
    const value = { key, line, start, end: start + text.slice(start, end).trimEnd().length };

    if (yaml.isAlias(node)) {
      const list = node.resolve(document);
      if (yaml.isSeq(list) && list.items.every(yaml.isScalar)) return { ...convert(list, depth), ...value };
      const cause = `the alias *${node.source} shares a value that a tick may change`;
      throw new Refusal(line, cause, 'Write the value out.');
    }
    if (yaml.isCollection(node)) {
      const children = node.items.map((item: unknown) => {
        if (!yaml.isPair(item)) return convert(item, depth + 1);
        const [from, to] = (yaml.isNode(item.key) && item.key.range) || [start, start];
        return convert(item.value, depth + 1, keyOf(String(item.key), from, to));
      });
      // The range of a block takes in the comments after it.
      const end = node.flow ? value.end : (children.at(-1)?.end ?? value.end);
      return { ...value, end, type: yaml.isMap(node) ? 'object' : 'array', children };
    }
    const literal = yaml.isScalar(node) ? literalOf(node) : null;
    if (!key || value.end > start) return { ...value, type: 'literal', literal, children: [] };
    const afterColon = key.end + (/^[ \t]*:/.exec(text.slice(key.end, key.end + 100))?.[0].length ?? 0);
    return { key, line: lineAt(key.start), start: afterColon, end: afterColon, type: 'literal', literal, children: [] };
  };
  return convert(document.contents, 0);
}

/** An id such as `1.10` or `007` keeps its digits. */
function literalOf({ value, source }: Yaml.Scalar): Value['literal'] {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  return typeof value === 'number' && String(value) === source ? value : source;
}

/** Parsing YAML is slow, so what is plainly past a limit is refused before it. */
function checkSize(lines: readonly string[]): void {
  let [margin, items] = [Infinity, 0];
  for (const [index, line] of lines.entries()) {
    refuseConflictMarker(line, index + 1);
    if (NESTED.test(line)) throw tooDeep(index + 1);
    const indent = /^( *)- +\w+:/.exec(line)?.[1]?.length;
    if (indent === undefined || indent > margin) continue;
    margin = indent;
    if (++items > LIMITS.phases) throw tooMany('phases', index + 1);
  }
}

const NESTED = new RegExp(String.raw`^ *(?:\w+: *)?(?:[[{] *|- +){${LIMITS.depth + 1}}`);

function faultOf({ code, message }: Yaml.YAMLError): [cause: string, remedy: string] {
  if (code === 'TAB_AS_INDENT') return ['invalid YAML: a tab as indentation', 'Indent with spaces.'];
  if (code === 'BLOCK_AS_IMPLICIT_KEY') return ['invalid YAML: a colon within a value', 'Put the value in quotes.'];
  if (code === 'MULTIPLE_DOCS') return ['several YAML documents', 'Keep one, with one list of tasks.'];
  return [`invalid YAML: ${message.split('\n', 1)[0]?.toLowerCase()}`, 'Correct that line.'];
}
