import type { Command } from '../command.js';

/** What a shell can offer for one command. */
export interface CommandWords {
  name: string;
  summary: string;
  /** What its operand can be. Any file, where this is empty. */
  choices: readonly string[];
  flags: FlagWords[];
}

export interface FlagWords {
  /** Without the dashes in front. */
  name: string;
  summary: string;
  /** Absent for a switch. Any file, where this is empty. */
  values?: readonly string[];
}

export function wordsOf(name: string, summary: string, { operands, flags }: Command<never>): CommandWords {
  const words = flags.flatMap(({ flag, alias, kind, description, choices = [], default: usual }): FlagWords[] => {
    const summary = brief(description);
    if (kind !== 'boolean') return (alias ? [flag, alias] : [flag]).map((name) => ({ name, summary, values: choices }));
    return [
      { name: flag, summary },
      ...(usual === true ? [{ name: `no-${flag}`, summary: `Turn --${flag} off` }] : []),
    ];
  });
  return {
    name,
    summary: brief(summary),
    choices: operands?.[0]?.choices ?? [],
    flags: [...words, { name: 'help', summary: 'Show the help' }],
  };
}

/** The first sentence, in characters that need no escape between any shell's single quotes. */
function brief(description: string): string {
  return description.replace(/[.:;](\s.*)?$/, '').replace(/[^\w ,./%-]/g, '');
}
