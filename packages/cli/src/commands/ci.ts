import { defuseJson, hasAdvanced, openPlans, openRequests, summaryOfRun, UsageError } from 'nx-ralph/internal';
import type { OpenPlan } from 'nx-ralph/internal';
import { RalphError } from 'nx-ralph/runtime';
import { switchFlag, valueFlag, type Call, type Command } from '../command.js';
import { print, printExactly, warn } from '../print.js';

type Flags = Partial<Record<'label' | 'maxOpen' | 'only' | 'affectedSince' | 'previous' | 'events', string>>;

/** GitHub's limit on a matrix. The rest get their turn when these are done. */
const MOST_JOBS = 256;

export const command: Command<Flags> = {
  details:
    '"plans" prints plans=<JSON>: those that are neither closed nor paused, libraries first. "summary" prints a run as Markdown. "result" exits 1 where a run reached no verdict on any work. None writes anything.',
  operands: [{ name: '<step>', description: 'plans, summary or result.', choices: ['plans', 'summary', 'result'] }],
  flags: [
    switchFlag('pr', 'Judge each plan by its own branch and its pull request.'),
    valueFlag('label', 'name', 'With --pr, also the issues with this label.'),
    valueFlag('max-open', 'n', 'With --pr, the most open pull requests.'),
    valueFlag('only', 'names', 'Projects or plan files, separated by commas.'),
    valueFlag('affected-since', 'ref', 'Only the plans of projects that are affected since this git ref.'),
    valueFlag('previous', 'json', 'An earlier list. Adds again=true if work is left and a plan has advanced since.'),
    valueFlag('events', 'file', "The run's --json-output."),
  ],
  examples: ['ci plans', 'ci plans --affected-since origin/main', 'ci summary --events events.jsonl'],
  async run({ operands: [step], flags }) {
    if (step === 'plans') await printPlans(flags);
    else if (!flags.events)
      throw new UsageError(`The ${step} needs --events.`, 'Give it the file that --json-output wrote.');
    else if (step === 'summary') print(await summaryOfRun(flags.events));
    else if (!(await hasAdvanced(flags.events)))
      throw new RalphError('The run ended without a verdict on any work.', 'Its log says what it waited for.');
  },
};

/** A workflow passes an empty text for an input that was not given. */
async function printPlans(flags: Call<Flags>['flags']): Promise<void> {
  const { only = '', affectedSince, previous, pr, label, maxOpen = '' } = flags;
  if (!/^\d*$/.test(maxOpen)) throw new UsageError('--max-open must be a whole number.', 'Give 0 for no limit.');
  const names = only.split(',').flatMap((name) => name.trim() || []);
  const { plans, again } = await (pr || label ? openRequests : openPlans)({
    ...{ label, maxOpen: Number(maxOpen), onNotice: warn },
    only: names,
    affectedSince: affectedSince || undefined,
    previous: previous ? parseList(previous) : [],
  });
  printExactly(`plans=${defuseJson(JSON.stringify(plans.slice(0, MOST_JOBS)))}`);
  if (previous) printExactly(`again=${again}`);
}

function parseList(text: string): OpenPlan[] {
  try {
    const list = JSON.parse(text) as OpenPlan[];
    if (list.every(({ plan, judged }) => typeof plan === 'string' && Number.isInteger(judged))) return list;
  } catch {
    // Told below, as for a list of anything else.
  }
  throw new UsageError('--previous is not a list of plans.', 'Give it what "ralph ci plans" printed after "plans=".');
}
