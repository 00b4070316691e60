import type { Options } from './options.generated.js';
import schema from './options.schema.json' with { type: 'json' };

export type OptionName = keyof Options;

/** One option of the schema, with every name that it goes by. */
export interface OptionSpec {
  name: OptionName;
  /** `max-iterations`, without the dashes in front. */
  flag: string;
  variable: string;
  kind: 'boolean' | 'integer' | 'number' | 'string' | 'duration' | 'list' | 'names';
  group: string;
  description: string;
  /** What help calls the value, such as `file`. */
  placeholder: string;
  default?: unknown;
  /** Where prompt mode differs. */
  promptDefault?: unknown;
  choices?: readonly string[];
  minimum?: number;
  maximum?: number;
  pattern?: string;
  short?: string;
  alias?: string;
  pluginOnly: boolean;
}

interface Property extends Pick<OptionSpec, 'description' | 'default' | 'minimum' | 'maximum' | 'pattern'> {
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

export const OPTION_SPECS: readonly OptionSpec[] = Object.entries<Property>(schema.properties).map(toSpec);

export function flagOf(name: string): string {
  return name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

function toSpec([name, property]: [string, Property]): OptionSpec {
  const kind = (property.type ?? property.$ref?.split('/').at(-1)) as OptionSpec['kind'];
  return {
    name: name as OptionName,
    flag: flagOf(name),
    variable: `RALPH_${flagOf(name).replaceAll('-', '_').toUpperCase()}`,
    kind,
    group: property['x-group'],
    description: property.description,
    placeholder: property['x-value'] ?? (kind === 'duration' ? 'duration' : 'n'),
    default: property.default,
    promptDefault: property['x-prompt-default'],
    choices: property.enum ?? property['x-choices'],
    minimum: property.minimum,
    maximum: property.maximum,
    pattern: property.pattern,
    short: property['x-short'],
    alias: property['x-alias'],
    pluginOnly: property['x-plugin-only'] ?? false,
  };
}
