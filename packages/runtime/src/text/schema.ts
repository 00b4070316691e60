import { createRequire } from 'node:module';
import type * as JsonSchema from '@cfworker/json-schema';

/** A test of parsed JSON against a draft 7 schema. Unknown keys pass at any depth, since a later release may add them. */
export function schemaTest(schema: object): (value: unknown) => boolean {
  let validator: JsonSchema.Validator | undefined;
  return (value) => (validator ??= compile(schema)).validate(value).valid;
}

/** The library is loaded at the first test, so a command that finds no stored file does not wait for it. */
function compile(schema: object): JsonSchema.Validator {
  const { Validator } = createRequire(import.meta.url)('@cfworker/json-schema') as typeof JsonSchema;
  const open = JSON.stringify(schema, (key, value: unknown) =>
    key === 'additionalProperties' && !value ? undefined : value,
  );
  return new Validator(JSON.parse(open) as JsonSchema.Schema, '7');
}
