import type { CommandWords } from './words.js';

export function fish(commands: readonly CommandWords[]): string {
  const lines = commands.flatMap(({ name, summary, choices, flags }) => {
    const within = `complete -c ralph -n '__fish_seen_subcommand_from ${name}'`;
    return [
      `complete -c ralph -n __fish_use_subcommand -f -a ${name} -d '${summary}'`,
      ...(choices.length > 0 ? [`${within} -f -a '${choices.join(' ')}'`] : []),
      ...flags.map(({ name, summary, values }) => {
        const value = !values ? '' : values.length > 0 ? ` -x -a '${values.join(' ')}'` : ' -r';
        return `${within} -l ${name}${value} -d '${summary}'`;
      }),
    ];
  });
  return lines.join('\n');
}
