import type { Entry } from './command.js';

const entry = (group: Entry['group'], summary: string, load: Entry['load']): Entry => ({ group, summary, load });

// prettier-ignore
export const COMMANDS: Readonly<Record<string, Entry>> = {
  init: entry('Work', 'Start a plan in this folder.', async () => (await import('./commands/init.js')).command),
  plan: entry('Work', 'Have an agent draft the plans for a goal.', async () => (await import('./commands/run.js')).draft),
  import: entry('Work', 'Write a plan from GitHub issues.', async () => (await import('./commands/github.js')).issues),
  campaign: entry('Work', 'Write a plan that makes one change in many Nx projects.', async () => (await import('./commands/campaign.js')).command),
  run: entry('Work', 'Work through the plan, or repeat a prompt until it is done.', async () => (await import('./commands/run.js')).run),
  feedback: entry('Work', "Add a pull request's reviews and failed checks to its plan.", async () => (await import('./commands/github.js')).feedback),
  finish: entry('Work', 'Archive a closed plan, and describe it for a pull request.', async () => (await import('./commands/finish.js')).command),
  pause: entry('Steer', 'Pause after this iteration.', async () => (await import('./commands/steer.js')).pause),
  resume: entry('Steer', 'Lift a pause, or continue a run from its checkpoint.', async () => (await import('./commands/steer.js')).resume),
  cancel: entry('Steer', 'Stop now, with the work saved.', async () => (await import('./commands/steer.js')).cancel),
  note: entry('Steer', 'Leave guidance for the next prompt.', async () => (await import('./commands/steer.js')).note),
  reset: entry('Steer', 'Delete a checkpoint.', async () => (await import('./commands/steer.js')).reset),
  status: entry('Look', 'Show how every loop in the workspace stands.', async () => (await import('./commands/status.js')).command),
  report: entry('Look', 'Write a web page of what landed, what did not, and what it cost.', async () => (await import('./commands/report.js')).report),
  watch: entry('Look', 'Serve that page live, with what the agents are doing.', async () => (await import('./commands/report.js')).watch),
  log: entry('Look', "Show an iteration's transcript, or follow the live one.", async () => (await import('./commands/log.js')).command),
  attempts: entry('Look', 'List, show or restore work that was not accepted.', async () => (await import('./commands/attempts.js')).command),
  check: entry('Look', "Give Ralph's verdict on the working tree.", async () => (await import('./commands/check.js')).command),
  guard: entry('Look', 'Judge the working tree against constraints.json.', async () => (await import('./commands/guard.js')).command),
  doctor: entry('Set up', 'Find what would keep a run from working.', async () => (await import('./commands/doctor.js')).command),
  ci: entry('Set up', 'List the open plans for a CI matrix, or sum up a run.', async () => (await import('./commands/ci.js')).command),
  'create-cron': entry('Set up', 'Print a crontab line that runs the loop on a schedule.', async () => (await import('./commands/create-cron.js')).command),
  completion: entry('Set up', 'Print the completion script for a shell.', async () => (await import('./commands/completion.js')).completion),
  version: entry('Set up', 'Print the version.', async () => (await import('./commands/completion.js')).version),
};
