import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { fileNamedBy, oneLine, OPTION_SPECS, readOptions, shellWord, UsageError } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';
import { RUN_FLAGS, valueFlag, type Command } from '../command.js';
import { toCron } from '../cron/schedule.js';
import { printExactly, warn } from '../print.js';

/** Cron starts a job with almost no environment, so `words` begin with the program's absolute path. */
type CronJob = { folder: string; env: Record<string, string>; words: readonly string[]; log: string };

/** Debian's and the BSDs' cron refuse or cut a longer command. */
const LONGEST_COMMAND = 998;

export const command: Command<{ cronLog?: string }> = {
  operands: [
    {
      name: '<schedule>',
      description: 'Minutes, hours, times of day and days of the week in words, or five cron fields.',
    },
    { name: '[prompt]', description: 'A text or a Markdown file, to run in place of the plan.' },
  ],
  details: 'The line runs "ralph run" in this folder, with the options given here. Ralph does not install it.',
  flags: [
    valueFlag('cron-log', 'file', 'Where the output goes. By default a file in ~/.local/state/ralph.'),
    ...RUN_FLAGS,
  ],
  examples: [
    'create-cron "every 10 minutes"',
    'create-cron "weekdays at 2:30am" --max-phases 3',
    'create-cron "0 */6 * * *" triage.md',
  ],
  async run({ operands: [schedule = '', prompt], flags: { cronLog, ...options } }) {
    const cron = toCron(schedule);
    const folder = process.cwd();
    // What is wrong should show now, not in a log at night.
    readOptions({ options });
    if (prompt === '-') throw new UsageError('Cron gives a job no standard input.', 'Give a text or a file.');
    const operands = prompt === undefined ? [] : ['--', fileNamedBy(prompt) ?? prompt];

    const log = cronLog === undefined ? defaultLog(folder) : resolve(cronLog);
    const words = [...thisProgram(), 'run', ...asArguments(options), ...operands];
    const line = cronCommand({ folder, env: { HOME: homedir(), PATH: searchPath() }, words, log });
    if (Buffer.byteLength(line) > LONGEST_COMMAND) {
      throw new UsageError(
        `The command would be ${Buffer.byteLength(line)} bytes long, and cron takes ${LONGEST_COMMAND}.`,
        'Run this again with a shorter PATH, or move options into RALPH_* lines in .env.',
      );
    }

    printExactly(`# Ralph: ${oneLine(schedule)}\n${cron} ${line}`);
    warn(
      '',
      `Add these lines with "crontab -e". The output goes to ${log}.`,
      "Cron passes on no other variable of this shell, so use the agent's saved login, or set its key in the crontab.",
    );
  },
};

function thisProgram(): string[] {
  const script = resolve(process.argv[1] ?? '');
  if (!process.versions.deno) return [process.execPath, script];
  // After a global install there is no package.json to lead Deno to the dependencies.
  const modules = script.includes('node_modules') ? ['--node-modules-dir=manual'] : [];
  return [process.execPath, 'run', '-A', ...modules, script];
}

function asArguments(options: Options): string[] {
  return OPTION_SPECS.flatMap(({ name, flag }) =>
    [options[name] ?? []].flat().map((value) => {
      if (typeof value === 'boolean') return value ? `--${flag}` : `--no-${flag}`;
      return `--${flag}=${value}`;
    }),
  );
}

/** This shell's PATH, on which git, the agent and the checks' tools are known to be, without its dead weight. */
function searchPath(): string {
  const folders = [...(process.env.PATH ?? '').split(delimiter), dirname(process.execPath)];
  return [...new Set(folders)].filter((folder) => isAbsolute(folder) && existsSync(folder)).join(delimiter);
}

/** Outside the working tree, where a growing file would keep every run from starting. */
function defaultLog(folder: string): string {
  const state = process.env.XDG_STATE_HOME || join(homedir(), '.local', 'state');
  const hash = createHash('sha256').update(folder).digest('hex').slice(0, 6);
  return resolve(state, 'ralph', `${basename(folder).replace(/[^\w.-]+/g, '-')}-${hash}.log`);
}

/** The command of a crontab line. It means the same to cron as to a shell that it is pasted into. */
export function cronCommand({ folder, env, words, log }: CronJob): string {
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
