/** The last run in a file that `--json-output` wrote, for a CI job. */
import { createReadStream, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { RalphEvent } from '../../events.js';
import { dotted, spending } from '../../output/figures.js';
import { count, oneLine } from '../../text/words.js';
import { JUDGED } from '../model.js';
import { parseRecord } from '../stored.js';

type Event<Type> = Extract<RalphEvent, { type: Type }>;

interface Run {
  start?: Event<'run_start'>;
  iterations: Event<'iteration_end'>[];
  end?: Event<'run_end'>;
}

/** A job's summary may hold 1 MiB. */
const MOST_ROWS = 200;

export async function summaryOfRun(path: string): Promise<string> {
  const { start, iterations, end } = await lastRunIn(path);
  const name = start?.project ?? start?.plan ?? 'Ralph';
  const done = start && end && `${start.phasesDone + end.phasesFinished} of ${count(start.phasesTotal, 'phase')} done`;
  const table = ['| Iteration | Phase | Result | Why, or the commit |', '| --: | --- | --- | --- |'];
  const parts = [
    `### ${literal(name)}: ${end?.outcome ?? 'no outcome'}`,
    end ? literal(`${end.message} ${end.remedy ?? ''}`) : "The run did not reach its end. The job's log says why.",
    end && dotted(done, count(end.iterations, 'iteration'), spending(end.usage)),
    iterations.length > 0 && [...table, ...iterations.slice(-MOST_ROWS).map(rowOf)].join('\n'),
    end?.attempts.map((ref) => `- Parked: ${literal(ref)}`).join('\n'),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** Whether it accepted or refused any work, and so came nearer to an end. */
export async function hasAdvanced(path: string): Promise<boolean> {
  const { iterations } = await lastRunIn(path);
  return iterations.some(({ result }) => JUDGED.includes(result));
}

function rowOf({ iteration, phase, result, refusals, commit = '' }: Event<'iteration_end'>): string {
  const why = refusals.map(({ message }) => message).join(' ') || commit.slice(0, 7);
  return `| ${[iteration, literal(phase.title), result, literal(why)].join(' | ')} |`;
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
