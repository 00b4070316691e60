import type { Entry } from './command.js';

const entry = (group: Entry['group'], summary: string, load: Entry['load']): Entry => ({ group, summary, load });

// prettier-ignore
export const COMMANDS: Readonly<Record<string, Entry>> = {
  init: entry('Work', 'Start a plan in this folder.', () => import('./commands/init.js')),
  plan: entry('Work', 'Have an agent draft the plans for a goal.', () => import('./commands/plan.js')),
  import: entry('Work', 'Write a plan from GitHub issues.', () => import('./commands/import.js')),
  campaign: entry('Work', 'Write a plan that makes one change in many Nx projects.', () => import('./commands/campaign.js')),
  run: entry('Work', 'Work through the plan, or repeat a prompt until it is done.', () => import('./commands/run.js')),
  feedback: entry('Work', "Add a pull request's reviews and failed checks to its plan.", () => import('./commands/feedback.js')),
  finish: entry('Work', 'Archive a closed plan, and describe it for a pull request.', () => import('./commands/finish.js')),
  pause: entry('Steer', 'Pause after this iteration.', () => import('./commands/pause.js')),
  resume: entry('Steer', 'Lift a pause, or continue a run from its checkpoint.', () => import('./commands/resume.js')),
  cancel: entry('Steer', 'Stop now, with the work saved.', () => import('./commands/cancel.js')),
  note: entry('Steer', 'Leave guidance for the next prompt.', () => import('./commands/note.js')),
  reset: entry('Steer', 'Delete a checkpoint.', () => import('./commands/reset.js')),
  status: entry('Look', 'Show how every loop in the workspace stands.', () => import('./commands/status.js')),
  report: entry('Look', 'Write a web page of what landed, what did not, and what it cost.', () => import('./commands/report.js')),
  watch: entry('Look', 'Serve that page live, with what the agents are doing.', () => import('./commands/watch.js')),
  log: entry('Look', "Show an iteration's transcript, or follow the live one.", () => import('./commands/log.js')),
  attempts: entry('Look', 'List, show or restore work that was not accepted.', () => import('./commands/attempts.js')),
  check: entry('Look', "Give Ralph's verdict on the working tree.", () => import('./commands/check.js')),
  guard: entry('Look', 'Judge the working tree against constraints.json.', () => import('./commands/guard.js')),
  doctor: entry('Set up', 'Find what would keep a run from working.', () => import('./commands/doctor.js')),
  ci: entry('Set up', 'List the open plans for a CI matrix, or sum up a run.', () => import('./commands/ci.js')),
  'create-cron': entry('Set up', 'Print a crontab line that runs the loop on a schedule.', () => import('./commands/create-cron.js')),
  completion: entry('Set up', 'Print the completion script for a shell.', () => import('./commands/completion.js')),
  version: entry('Set up', 'Print the version.', () => import('./commands/version.js')),
};
