import { UsageError } from 'nx-ralph/runtime';
import type { Flag } from './command.js';

/** Rewrites `--verify=false` and `--verify false`, which Nx takes too, as `--no-verify`. */
export function spellOutBooleans(args: readonly string[], flags: readonly Flag[]): string[] {
  const words = [...args];
  for (let at = 0; at < words.length && words[at] !== '--'; at++) {
    const [, name = '', value] = /^--?([\w-]+)(?:=([^]*))?$/.exec(words[at] ?? '') ?? [];
    const flag = flags.find(({ flag, short, alias }) => [flag, `no-${flag}`, short, alias].includes(name));
    if (!flag) continue;
    if (flag.kind !== 'boolean') {
      // The next word is this flag's value, whatever it looks like.
      if (value === undefined) at++;
      continue;
    }
    const given = value ?? (/^(true|false)$/.test(words[at + 1] ?? '') ? words.splice(at + 1, 1)[0] : undefined);
    if (given === undefined) continue;
    if (given !== 'true' && given !== 'false')
      throw new UsageError(`--${name} cannot be "${given}".`, 'Give true or false.');
    const negated = name === `no-${flag.flag}`;
    words[at] = (given === 'true') === negated ? `--no-${flag.flag}` : `--${flag.flag}`;
  }
  return words;
}
