import { dirname } from 'node:path';
import { shellWord, UsageError } from 'nx-ralph/internal';

interface Job {
  folder: string;
  /** Cron starts a job with almost no environment. */
  env: Record<string, string>;
  /** The program, by its absolute path, and its arguments. */
  words: readonly string[];
  log: string;
}

/** Debian's and the BSDs' cron refuse or cut a longer command. */
export const LONGEST_COMMAND = 998;

/** The command of a crontab line. It means the same to cron as to a shell that it is pasted into. */
export function cronCommand({ folder, env, words, log }: Job): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${cronWord(value)}`);
  const run = [...variables, ...words.map(cronWord)].join(' ');
  return `mkdir -p ${cronWord(dirname(log))} && { cd ${cronWord(folder)} && ${run}; } >> ${cronWord(log)} 2>&1`;
}

/** Cron ends a command at a bare `%`, even between quotes, and some crons halve a doubled backslash. */
function cronWord(word: string): string {
  if (/[\r\n]/.test(word)) {
    throw new UsageError('A crontab line cannot hold a line break.', 'Put that text in a file, and name the file.');
  }
  if (word === '') return "''";
  const parts = word.split('%').map((part) => part && shellWord(part).replace(/\\(?=\\)/g, "\\''"));
  return parts.join('\\%');
}
