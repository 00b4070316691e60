import { UsageError } from 'nx-ralph/internal';
import type { Flag } from './command.js';

/**
 * Rewrites what the parser would misread: `--verify=false` and `--verify false`, which Nx takes too,
 * become `--no-verify`, `-m=5` gets its long name, and a text that starts like a Markdown list moves behind `--`.
 */
export function spellOut(args: readonly string[], flags: readonly Flag[]): string[] {
  const words = [...args];
  const texts: string[] = [];
  for (let at = 0; at < words.length && words[at] !== '--'; at++) {
    if (/^-+\s/.test(words[at] ?? '')) {
      texts.push(...words.splice(at--, 1));
      continue;
    }
    const [, name = '', value] = /^--?([\w-]+)(?:=([^]*))?$/.exec(words[at] ?? '') ?? [];
    const flag = flags.find(({ flag, short, alias }) => [flag, `no-${flag}`, short, alias].includes(name));
    if (!flag) continue;
    if (flag.kind !== 'boolean') {
      // The next word is this flag's value, whatever it looks like.
      if (value === undefined && flag.needsValue !== false) at++;
      else if (value !== undefined && name === flag.short) words[at] = `--${flag.flag}=${value}`;
      continue;
    }
    const given = value ?? (/^(true|false)$/.test(words[at + 1] ?? '') ? words.splice(at + 1, 1)[0] : undefined);
    if (given === undefined) continue;
    if (given !== 'true' && given !== 'false')
      throw new UsageError(`--${name} cannot be "${given}".`, 'Give true or false.');
    const negated = name === `no-${flag.flag}`;
    words[at] = (given === 'true') === negated ? `--no-${flag.flag}` : `--${flag.flag}`;
  }
  return [...words, ...(texts.length === 0 || words.includes('--') ? [] : ['--']), ...texts];
}
