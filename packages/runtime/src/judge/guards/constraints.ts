import { visit, type JSONVisitor } from 'jsonc-parser';
import { RalphError } from '../../errors.js';
import { decodeExactly } from '../../text/encoding.js';
import { isRecord, parseJson, schemaTest, unpasted } from '../../text/json.js';
import { nearest, oneLine } from '../../text/words.js';
import type { Constraints } from './constraints.generated.js';
import schema from './constraints.schema.json' with { type: 'json' };

export type { Constraints };

const fits = schemaTest(schema);

/** The nested dialect groups the keys; the flat one doesn't. A key means the same wherever it stands. */
const SECTIONS = ['iteration', 'scope', 'dependencies'];
const KEYS = [...Object.keys(schema.properties), 'forbiddenPaths', ...SECTIONS];
const MOST_BYTES = 1024 * 1024;

type Setting = number | boolean | string[];

/** Reads both dialects. A limit that is set twice keeps its stricter value, and lists are joined. */
export function parseConstraints(bytes: Buffer, path: string): { constraints: Constraints; warnings: string[] } {
  const constraints: Partial<Record<keyof Constraints, Setting>> = {};
  const warnings: string[] = [];
  const letters = (word: string): string => word.toLowerCase().replace(/[^a-z]/g, '');

  for (const [label, key, given] of settingsOf(bytes, path)) {
    const name = key === 'forbiddenPaths' ? 'denyPaths' : key;
    if (!isKnown(name)) {
      const near = nearest(letters(key), KEYS, letters);
      const hint = near && near !== key ? ` Did you mean "${near}"?` : '';
      warnings.push(`${path}: unknown key "${oneLine(label, 80)}" has no effect.${hint}`);
    } else if (given !== null) {
      const kind = schema.properties[name].$ref.replace('#/definitions/', '') as keyof typeof schema.definitions;
      if (!fits({ [name]: given })) throw wrong(path, label, given, schema.definitions[kind]['x-expected']);
      const tidy = (item: string): string => (kind === 'paths' ? tidyPath(item.trim()) : item.trim());
      constraints[name] = join(constraints[name], Array.isArray(given) ? given.map(tidy) : (given as Setting));
    }
  }
  for (const glob of (constraints as Constraints).denyPaths?.filter((entry) => /^\*\.[^/]*$/.test(entry)) ?? []) {
    warnings.push(`${path}: "${glob}" matches only at the repository's root. For any depth, write "**/${glob}".`);
  }
  return { constraints: constraints as Constraints, warnings };
}

function settingsOf(bytes: Buffer, path: string): [label: string, key: string, value: unknown][] {
  if (bytes.length > MOST_BYTES) throw new RalphError(`${path} is larger than 1 MB.`, 'Name folders, not each file.');
  const { text } = decodeExactly(bytes, path);
  checkShape(text, path);
  const root = parseJson(text, path);
  if (!isRecord(root)) throw wrong(path, 'the file', root, 'an object, such as { "maxFilesChanged": 12 }');

  const { version = 1, $schema, ...settings } = root;
  if (Number(version) !== 1) throw wrong(path, 'version', version, '1, the version that this Ralph reads');
  return Object.entries(settings).flatMap(([key, value]): [string, string, unknown][] => {
    if (!SECTIONS.includes(key)) return [[key, key, value]];
    if (value !== null && !isRecord(value)) throw wrong(path, key, value, 'an object');
    return Object.entries(value ?? {}).map(([inner, given]) => [`${key}.${inner}`, inner, given]);
  });
}

/** A JSON parser keeps the last of two equal keys, which would drop a limit without a word. */
function checkShape(text: string, path: string): void {
  const seen = new Set<string>();
  const enter = (...[, , , , keys]: Parameters<NonNullable<JSONVisitor['onArrayBegin']>>): void => {
    if (keys().length >= 20) throw new RalphError(`${path} is nested more than 20 deep.`, 'Flatten it.');
  };
  visit(unpasted(text), {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectProperty(key, _offset, _length, line, _column, keys) {
      const isRepeated = seen.size === seen.add([...keys(), key].join('/')).size;
      if (isRepeated && KEYS.includes(key))
        throw new RalphError(`${path}:${line + 1}: "${key}" is set twice.`, 'Keep one of them.');
    },
  });
}

function isKnown(key: string): key is keyof Constraints {
  return Object.hasOwn(schema.properties, key);
}

function tidyPath(path: string): string {
  const parts = path.normalize().split(/[\\/]/);
  return parts.filter((part) => part !== '' && part !== '.').join('/') || '**';
}

function join(earlier: Setting | undefined, value: Setting): Setting {
  if (earlier === undefined) return value;
  if (Array.isArray(earlier) && Array.isArray(value)) return [...earlier, ...value];
  return value < earlier ? value : earlier;
}

function wrong(path: string, label: string, given: unknown, expected: string): RalphError {
  return new RalphError(`${path}: ${label} cannot be ${oneLine(JSON.stringify(given), 100)}.`, `Give ${expected}.`);
}
