import { OPTION_SPECS, type OptionSpec } from '../../packages/runtime/src/options/specs.js';

/**
 * The executor's schema. It has no defaults, which Nx would pass off as the user's choice, and it
 * lets unknown options through, because the loop names them along with the option that was meant.
 */
export function executorSchemaFile(): Record<string, string> {
  const specs = OPTION_SPECS.filter(({ name, pluginOnly }) => !pluginOnly && name !== 'project');
  const schema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    $comment: 'Generated from options.schema.json by "npm run generate".',
    version: 2,
    title: 'Ralph loop',
    description: "Works through a project's plan with a coding agent, and commits what passes verification.",
    type: 'object',
    properties: {
      ...Object.fromEntries(specs.map((spec) => [spec.name, { description: describe(spec), ...shapeOf(spec) }])),
      __unparsed__: { hidden: true, type: 'array', $default: { $source: 'unparsed' }, 'x-priority': 'internal' },
    },
  };
  return { 'packages/plugin/src/executors/loop/schema.json': JSON.stringify(schema) };
}

function describe({ description, default: fallback }: OptionSpec): string {
  return fallback ? `${description} Default: ${String(fallback)}.` : description;
}

function shapeOf({ kind, choices }: OptionSpec): object {
  if (kind === 'boolean') return { type: 'boolean' };
  if (kind === 'integer' || kind === 'number') return { type: 'number' };
  if (choices && kind === 'string') return { type: 'string', enum: choices };
  // Nx shows `type` in its help, but validates by `anyOf` alone. It has by then made a number of `4`
  // and null of `12e4567`. With `type: array` or `oneOf` it would split a shell command at its commas.
  const anyOf = [{ type: 'string' }, { type: 'number' }, { type: 'null' }];
  if (kind === 'string' || kind === 'duration') return { type: 'string', anyOf };
  return { type: ['string', 'array'], anyOf: [...anyOf, { type: 'array' }] };
}
