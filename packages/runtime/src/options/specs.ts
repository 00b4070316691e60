import type { Options } from './options.generated.js';
import schema from './options.schema.json' with { type: 'json' };

export type OptionName = keyof Options;

/** One option of the schema, with every name that it goes by. */
export type OptionSpec = (typeof OPTION_SPECS)[number];

type Kind = 'boolean' | 'integer' | 'number' | 'string' | 'duration' | 'list' | 'names';

interface Property {
  description: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  pattern?: string;
  type?: string;
  $ref?: string;
  enum?: string[];
  'x-group': string;
  'x-value'?: string;
  'x-choices'?: string[];
  'x-prompt-default'?: unknown;
  'x-short'?: string;
  'x-alias'?: string;
  'x-plugin-only'?: boolean;
}

export const OPTION_SPECS = Object.entries<Property>(schema.properties).map(([name, property]) => {
  const kind = (property.type ?? property.$ref?.split('/').at(-1)) as Kind;
  return {
    ...property,
    name: name as OptionName,
    /** `max-iterations`, without the dashes in front. */
    flag: flagOf(name),
    variable: `RALPH_${flagOf(name).replaceAll('-', '_').toUpperCase()}`,
    kind,
    group: property['x-group'],
    /** What help calls the value, such as `file`. */
    placeholder: property['x-value'] ?? (kind === 'duration' ? 'duration' : 'n'),
    /** Where prompt mode differs. */
    promptDefault: property['x-prompt-default'],
    choices: property.enum ?? property['x-choices'],
    short: property['x-short'],
    alias: property['x-alias'],
    pluginOnly: property['x-plugin-only'] ?? false,
  };
});

export function flagOf(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}
