import { createReadStream, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { count, dotted, JUDGED, oneLine, parseRecord, spending } from 'nx-ralph/internal';
import type { RalphEvent } from 'nx-ralph/runtime';

type Event<Type> = Extract<RalphEvent, { type: Type }>;

/** A job's summary may hold 1 MiB. */
const MOST_ROWS = 200;

/** The last run in a file of events, as Markdown. */
export async function summaryOf(path: string): Promise<string> {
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
  return [
    `### ${literal(name)}: ${end?.outcome ?? 'no outcome'}`,
    end ? literal(`${end.message} ${end.remedy ?? ''}`) : "The run did not reach its end. The job's log says why.",
    figures,
    iterations.length > 0 && [...table, ...iterations.slice(-MOST_ROWS).map(rowOf)].join('\n'),
    end?.attempts.map((ref) => `- Parked: ${literal(ref)}`).join('\n'),
  ]
    .filter(Boolean)
    .join('\n\n');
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
