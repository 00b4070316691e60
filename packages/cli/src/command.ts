import { OPTION_SPECS, type OptionSpec } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';

/** What a file in commands/ exports as `command`. Parsing, help and completion all come from it. */
export interface Command<Flags = Options> {
  /** As help shows them: `<required>` or `[optional]`. */
  operands?: readonly Operand[];
  /** For help, below the summary. */
  details?: string;
  flags: readonly Flag[];
  /** Command lines, without `ralph` in front. */
  examples: readonly string[];
  /** Gets only the flags that were given, by their camel-case names and with their values as text. */
  run(call: {
    operands: readonly (string | undefined)[];
    flags: Flags;
    commands: Readonly<Record<string, Entry>>;
  }): ExitCode | Promise<ExitCode>;
}

type ExitCode = number;

/** A command's line in the table of all. */
export interface Entry {
  group: 'Work' | 'Steer' | 'Look' | 'Set up';
  summary: string;
  /** Only the command that is called gets loaded, which keeps the start quick. */
  load(): Promise<{ command: Command<never> }>;
}

export interface Operand {
  name: string;
  description: string;
  choices?: readonly string[];
}

export type Flag = Pick<OptionSpec, 'flag' | 'description'> &
  Partial<Pick<OptionSpec, 'placeholder' | 'choices' | 'short' | 'alias' | 'group' | 'default' | 'promptDefault'>> & {
    kind: OptionSpec['kind'];
    /** False where the flag may also stand alone, and is then true. */
    needsValue?: false;
  };

/** Every option of a run. */
export function runFlags(): Flag[] {
  return OPTION_SPECS.filter(({ pluginOnly }) => !pluginOnly);
}

/** Some options of a run, for a command that shares them. */
export function flagsFor(...names: (keyof Options)[]): Flag[] {
  return OPTION_SPECS.filter(({ name }) => names.includes(name)).map((spec) => ({ ...spec, group: undefined }));
}
