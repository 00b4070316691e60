import { createReadStream, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import {
  count,
  defuseJson,
  dotted,
  JUDGED,
  oneLine,
  openPlans,
  openRequests,
  parseRecord,
  spending,
  UsageError,
  type OpenPlan,
} from 'nx-ralph/internal';
import { RalphError, type RalphEvent } from 'nx-ralph/runtime';
import { switchFlag, valueFlag, type Call, type Command } from '../command.js';
import { print, printExactly, warn } from '../print.js';

type Flags = Partial<Record<'label' | 'maxOpen' | 'only' | 'affectedSince' | 'previous' | 'events', string>>;

/** GitHub's limit on a matrix. The rest get their turn when these are done. */
const MOST_JOBS = 256;

type Event<Type> = Extract<RalphEvent, { type: Type }>;

/** A job's summary may hold 1 MiB. */
const MOST_ROWS = 200;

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
    valueFlag(
      'previous',
      'json',
      'An earlier list. Also prints again=true where work is left and a plan has advanced since.',
    ),
    valueFlag('events', 'file', "The run's --json-output."),
  ],
  examples: ['ci plans', 'ci plans --affected-since origin/main', 'ci summary --events events.jsonl'],
  async run({ operands: [step], flags }) {
    if (step === 'plans') await printPlans(flags);
    else if (!flags.events)
      throw new UsageError(`The ${step} needs --events.`, 'Give it the file that --json-output wrote.');
    else if (step === 'summary') print(await summaryOf(flags.events));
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

/** The last run in a file of events, as Markdown. */
async function summaryOf(path: string): Promise<string> {
  const { start, iterations, end } = await lastRunIn(path);
  const name = start?.project ?? start?.plan ?? 'Ralph';
  const figures =
    end &&
    dotted(
      start && `${start.phasesDone + end.phasesFinished} of ${count(start.phasesTotal, 'phase')} done`,
      count(end.iterations, 'iteration'),
      spending(end.usage),
    );
  const table = ['| Iteration | Phase | Result | Why, or the commit |', '| --: | --- | --- | --- |'];
  const parts = [
    `### ${literal(name)}: ${end?.outcome ?? 'no outcome'}`,
    end ? literal(`${end.message} ${end.remedy ?? ''}`) : "The run did not reach its end. The job's log says why.",
    figures,
    iterations.length > 0 && [...table, ...iterations.slice(-MOST_ROWS).map(rowOf)].join('\n'),
    end?.attempts.map((ref) => `- Parked: ${literal(ref)}`).join('\n'),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** Whether the last run in a file of events accepted or refused any work, and so came nearer to an end. */
export async function hasAdvanced(path: string): Promise<boolean> {
  const { iterations } = await lastRunIn(path);
  return iterations.some(({ result }) => JUDGED.includes(result));
}

function rowOf({ iteration, phase, result, refusals, commit = '' }: Event<'iteration_end'>): string {
  const why = refusals.map(({ message }) => message).join(' ') || commit.slice(0, 7);
  return `| ${[iteration, literal(phase.title), result, literal(why)].join(' | ')} |`;
}

interface Run {
  start?: Event<'run_start'>;
  iterations: Event<'iteration_end'>[];
  end?: Event<'run_end'>;
}

async function lastRunIn(path: string): Promise<Run> {
  let run: Run = { iterations: [] };
  if (!existsSync(path)) return run;
  for await (const line of createInterface(createReadStream(path))) {
    const event = parseRecord(line)?.event as RalphEvent | undefined;
    if (event && run.end) run = { iterations: [] };
    if (event?.type === 'run_start') run = { start: event, iterations: [] };
    if (event?.type === 'iteration_end') run.iterations.push(event);
    if (event?.type === 'run_end') run.end = event;
  }
  return run;
}

/** Words from a plan or an agent make no link, image or markup. */
function literal(text: string): string {
  return oneLine(text, 1000).replace(/[\\`*_~[\]<>|&#$@!]|^[-+=]|:(?=\/\/)|(?<=www)\./gi, '\\$&');
}
