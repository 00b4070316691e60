import type { Command } from './command.js';

export interface Entry {
  group: 'Work' | 'Steer' | 'Look' | 'Set up';
  summary: string;
  /** Only the command that is called gets loaded, which keeps the start quick. */
  load(): Promise<{ command: Command<never> }>;
}

const entry = (group: Entry['group'], summary: string, load: Entry['load']): Entry => ({ group, summary, load });

// prettier-ignore
export const COMMANDS: Readonly<Record<string, Entry>> = {
  run: entry('Work', 'Work through the plan, or repeat a prompt until it is done.', () => import('./commands/run.js')),
  status: entry('Look', 'Show how every loop in the workspace stands.', () => import('./commands/status.js')),
  'create-cron': entry('Set up', 'Print a crontab line that runs the loop on a schedule.', () => import('./commands/create-cron.js')),
  completion: entry('Set up', 'Print the completion script for a shell.', () => import('./commands/completion.js')),
  version: entry('Set up', 'Print the version.', () => import('./commands/version.js')),
};
