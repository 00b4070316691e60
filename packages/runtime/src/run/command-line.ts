import type { Resolved } from '../options/resolve.js';
import { OPTION_SPECS, type OptionName, type OptionSpec } from '../options/specs.js';
import type { Redactor } from '../output/redact.js';
import type { Env } from '../process/start.js';
import { shellWord } from '../text/words.js';

interface Secrets {
  env: Env;
  redactor: Redactor;
}

/** These say which plan is meant, or that nothing is to be done. */
const SPELT_ELSEWHERE: readonly OptionName[] = ['plan', 'project', 'workingDir', 'dryRun'];
/** Files set the same options for the next run. A variable may have been set for this command alone. */
const PASSING_SOURCES = ['flag', 'environment'];

/** The options that a run was given, as words for a POSIX shell. `withheld` names the flags that hold a secret. */
export function givenFlags({ origins, settings }: Resolved, secrets: Secrets): { words: string[]; withheld: string[] } {
  const [words, withheld]: [string[], string[]] = [[], []];
  for (const spec of OPTION_SPECS) {
    const { given, source = '' } = origins[spec.name] ?? {};
    if (!PASSING_SOURCES.includes(source) || SPELT_ELSEWHERE.includes(spec.name)) continue;
    const own = wordsFor(spec, spec.kind === 'boolean' ? settings[spec.name] : given, secrets);
    if (own) words.push(...own);
    else if (source === 'flag') withheld.push(`--${spec.flag}`);
  }
  return { words, withheld };
}

function wordsFor({ name, flag, kind }: OptionSpec, given: unknown, secrets: Secrets): string[] | undefined {
  // Whoever has a webhook's address can post to it.
  if (name === 'webhook') return undefined;
  if (given === true) return [`--${flag}`];
  const items = [given].flat();
  const values = kind === 'list' ? items : kind === 'names' && items.length > 0 ? [items.join(',')] : items.slice(-1);
  const quoted = values.map((value) => quote(String(value), secrets));
  return quoted.includes(undefined) ? undefined : quoted.map((value) => `--${flag}=${value}`);
}

/** A secret that a variable holds is written as that variable. Nothing where another secret is left. */
function quote(value: string, secrets: Secrets): string | undefined {
  const isSecret = (text: string): boolean => secrets.redactor.text(text) !== text;
  if (!isSecret(value)) return shellWord(value);
  const [name, secret] =
    Object.entries(secrets.env).find(
      ([name, text]) => /^(?!RALPH_)[a-z_]\w*$/i.test(name) && text && isSecret(text) && value.includes(text),
    ) ?? [];
  const parts = secret === undefined ? [undefined] : value.split(secret).map((part) => part && quote(part, secrets));
  return parts.includes(undefined) ? undefined : parts.join(`"$${name}"`);
}
