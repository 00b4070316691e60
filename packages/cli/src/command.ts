import { OPTION_SPECS, type OptionSpec } from 'nx-ralph/internal';
import type { Options, Selection } from 'nx-ralph/runtime';

/** Parsing, help and completion all come from it. */
export interface Command<Flags = unknown> {
  /** As help shows them: `<required>` or `[optional]`. */
  operands?: readonly { name: string; description: string; choices?: readonly string[] }[];
  details?: string;
  flags: readonly Flag[];
  /** Command lines, without `ralph` in front. */
  examples: readonly string[];
  /** Returns the exit code, where that is not 0. */
  run(call: Call<Flags>): number | void | Promise<number | void>;
}

export interface Call<Flags = unknown> {
  operands: readonly (string | undefined)[];
  /** Only those that were given, by their camel-case names and with their values as text. */
  flags: Options & Flags;
  /** The loops that the `SELECTION` flags choose. */
  selection: Selection;
  commands: Readonly<Record<string, Entry>>;
}

export interface Entry {
  group: 'Work' | 'Steer' | 'Look' | 'Set up';
  summary: string;
  /** Only the command that is called gets loaded, which keeps the start quick. */
  load(): Promise<Command<never>>;
}

export type Flag = Pick<OptionSpec, 'flag' | 'description'> &
  Partial<Pick<OptionSpec, 'placeholder' | 'choices' | 'short' | 'alias' | 'group' | 'default' | 'promptDefault'>> & {
    kind: OptionSpec['kind'];
    /** False where the flag may also stand alone, and is then true. */
    needsValue?: false;
  };

export const RUN_FLAGS: readonly Flag[] = OPTION_SPECS.filter(({ pluginOnly }) => !pluginOnly);
export const JSON_FLAG = switchFlag('json', 'Print one JSON object.');
export const SELECTION: readonly Flag[] = [
  valueFlag('plan', 'file', "Only this plan's loop."),
  valueFlag('project', 'name', "Only this Nx project's loop."),
  ...flagsFor('workingDir'),
];

export function switchFlag(flag: string, description: string, more?: Partial<Flag>): Flag {
  return { flag, kind: 'boolean', description, ...more };
}

export function valueFlag(flag: string, placeholder: string, description: string, more?: Partial<Flag>): Flag {
  return { flag, kind: 'string', placeholder, description, ...more };
}

/** Some options of a run, for a command that shares them and takes no prompt. */
export function flagsFor(...names: (keyof Options)[]): Flag[] {
  const specs = OPTION_SPECS.filter(({ name }) => names.includes(name));
  return specs.map(({ group, promptDefault, ...spec }) => spec);
}
