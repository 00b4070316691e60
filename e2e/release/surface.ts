/** A package's public surface, one fact to a line, so that a later one can be checked for lines that it lost. */
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { bareEnv } from '../../tools/fixtures/repository.js';
import { declaredIn } from './declarations.js';

interface Schema {
  type?: string | string[];
  enum?: unknown[];
  default?: unknown;
  alias?: string;
  items?: Schema;
  oneOf?: Schema[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
}

const ENTRIES = ['ralph', 'ralph/runtime'];
const SPEC_KEYS = ['flag', 'short', 'alias', 'kind', 'default', 'promptDefault'];

/** `folder` has the package installed as `ralph`. */
export async function surfaceOf(folder: string): Promise<string[]> {
  const root = join(folder, 'node_modules/ralph');
  const lines = [...(await valuesIn(folder)), ...declaredIn(folder, ENTRIES), ...schemasIn(root)];
  return [...new Set([...lines, ...(await commandsIn(root))])].sort();
}

async function valuesIn(folder: string): Promise<string[]> {
  const { resolve } = createRequire(join(folder, 'package.json'));
  const modules = await Promise.all(ENTRIES.map((entry) => import(pathToFileURL(resolve(entry)).href)));
  const { EXIT_CODES, OPTION_SPECS } = modules[1];
  return [
    ...modules.flatMap((module, index) =>
      Object.entries(module).map(([name, value]) => `value ${ENTRIES[index]} ${name} ${typeof value}`),
    ),
    ...Object.entries(EXIT_CODES).map(([outcome, code]) => `outcome ${outcome} exits ${code}`),
    ...(OPTION_SPECS as Record<string, unknown>[]).flatMap((spec) => [
      ...SPEC_KEYS.filter((key) => spec[key] !== undefined).map(
        (key) => `option ${spec.name} ${key} ${JSON.stringify(spec[key])}`,
      ),
      ...((spec.choices ?? []) as string[]).map((choice) => `option ${spec.name} choice ${choice}`),
    ]),
  ];
}

function schemasIn(root: string): string[] {
  const read = (path: string) => JSON.parse(readFileSync(join(root, path), 'utf8'));
  return ['executor', 'generator'].flatMap((kind) =>
    Object.entries<{ schema: string }>(read(read('package.json')[`${kind}s`])[`${kind}s`]).flatMap(
      ([name, { schema }]) => linesOf(read(schema), `${kind} ${name}`),
    ),
  );
}

function linesOf(schema: Schema, path: string): string[] {
  return [
    ...[schema.type ?? []].flat().map((type) => `${path} type ${type}`),
    ...(schema.enum ?? []).map((choice) => `${path} choice ${choice}`),
    ...(schema.default === undefined ? [] : [`${path} default ${JSON.stringify(schema.default)}`]),
    ...(schema.alias === undefined ? [] : [`${path} alias ${schema.alias}`]),
    ...(schema.items ? linesOf(schema.items, `${path}[]`) : []),
    ...(schema.oneOf ?? schema.anyOf ?? []).flatMap((each) => linesOf(each, path)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, each]) => linesOf(each, `${path} ${name}`)),
  ];
}

/** Read from the help, in which a command or a flag starts a line after two spaces. */
async function commandsIn(root: string): Promise<string[]> {
  const options = { env: bareEnv(), extendEnv: false };
  const help = async (...args: string[]): Promise<string> =>
    (await execa(process.execPath, [join(root, 'dist/ralph.js'), ...args, '--help'], options)).stdout;
  const lines: string[] = [];
  for (const [, command = ''] of (await help()).matchAll(/^ {2}([a-z][\w-]*) {2}/gm)) {
    lines.push(`command ${command}`);
    if (command === 'help') continue;
    for (const [, term = ''] of (await help(command)).matchAll(/^ {2}(-\S+(?: \S+)*)/gm)) {
      const value = term.includes('<') ? ' <value>' : '';
      const flags = term.replace('[no-]', '').match(/(?<=^| )--?[\w-]+/g) ?? [];
      lines.push(...flags.map((flag) => `command ${command} ${flag}${value}`));
    }
  }
  return lines;
}
