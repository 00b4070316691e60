import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { compile, type JSONSchema } from 'json-schema-to-typescript';

interface Property {
  type?: string;
  $ref?: string;
  default?: unknown;
  'x-choices'?: string[];
}

/** A `<name>.generated.ts` for every `<name>.schema.json` under packages/. */
export async function typeFiles(): Promise<Record<string, string>> {
  const files: Record<string, string> = {};
  for (const path of readdirSync('packages', { recursive: true, encoding: 'utf8' })) {
    if (!path.endsWith('.schema.json')) continue;
    const schema = JSON.parse(readFileSync(join('packages', path), 'utf8')) as JSONSchema;
    const parts = [`// Generated from ${basename(path)} by "npm run generate".\n`, await typesOf(schema)];
    if (basename(path) === 'options.schema.json') parts.push(await typesOf(settingsSchema(schema)));
    files[join('packages', path.replace('.schema.json', '.generated.ts'))] = parts.join('\n');
  }
  return files;
}

function typesOf(schema: JSONSchema): Promise<string> {
  return compile(structuredClone(schema), '', { bannerComment: '', format: false });
}

/** The options after resolution: defaults filled in, lists as arrays and durations in milliseconds. */
function settingsSchema(options: JSONSchema): JSONSchema {
  const entries = Object.entries(options.properties as Record<string, Property & JSONSchema>);
  const resolved = ({ $ref, type, enum: values, 'x-choices': choices }: Property & JSONSchema): JSONSchema => {
    if ($ref === undefined) return values ? { enum: values } : { type };
    if ($ref.endsWith('duration')) return { type: 'integer' };
    return { type: 'array', items: choices ? { enum: choices } : { type: 'string' } };
  };
  return {
    title: 'Settings',
    description: 'The options after resolution. Durations are in milliseconds.',
    type: 'object',
    additionalProperties: false,
    properties: Object.fromEntries(entries.map(([name, property]) => [name, resolved(property)])),
    required: entries.filter(([, property]) => 'default' in property || '$ref' in property).map(([name]) => name),
  };
}
