import type { Step } from '../../events.js';
import { Excerpt } from '../../process/excerpt.js';
import { readLines, type LineReader } from '../../process/lines.js';
import { count, plain } from '../../text/words.js';

export interface NxOutput extends LineReader {
  /** What a wanted task printed. Empty where Nx gave it no section, as in a batch. */
  of(id: string): string;
  /** The ids of the tasks that Nx says it never started. */
  notRun(): string[];
}

/** In GitHub Actions, a group mark and an icon come first. */
const HEADER = /^(?:::group::\S* +)?> nx run (.+)$/;
const SUMMARY = /^ NX {3}(Running targets? .* (failed|did not complete)|Successfully ran )|^Performance Profile: /;
const MAX_LINE = 1024 * 1024;

/**
 * Splits Nx's static output by task. `wanted` tells, for every task of the run, whether to keep its text.
 * Output never decides a result, so a task that prints what looks like Nx does no harm.
 */
export function readNxOutput(wanted: ReadonlyMap<string, boolean>, maxBytes: number): NxOutput {
  const sections = new Map<string, Excerpt>();
  let current: Excerpt | undefined;
  let notRun: string[] = [];
  let listing = false;
  // Adding line by line would copy the excerpt for each.
  let pending = '';
  const flush = (): void => {
    current?.add(pending);
    pending = '';
  };
  const turnTo = (id?: string): void => {
    flush();
    current = id !== undefined && wanted.get(id) ? (sections.get(id) ?? new Excerpt(maxBytes)) : undefined;
    if (id !== undefined && current) sections.set(id, current);
  };

  const lines = readLines((raw) => {
    // Nx 22 puts this mark straight after a task's last character.
    const line = plain(raw).replace(/::endgroup::$/, '');
    const id = taskNamed(HEADER.exec(line)?.[1], wanted);
    if (id !== undefined || SUMMARY.test(line)) turnTo(id);
    else if (current) pending += `${line}\n`;
    if (pending.length > 65_536) flush();

    if (line.startsWith('Tasks not run because')) [listing, notRun] = [true, []];
    else if (listing && line.startsWith('- ')) notRun.push(line.slice(2));
    else if (line !== '') listing = false;
  }, MAX_LINE);

  return {
    add: lines.add,
    end() {
      lines.end();
      turnTo();
    },
    of: (id) => sections.get(id)?.toString().trim() ?? '',
    notRun: () => notRun.filter((id) => !wanted.has(id)),
  };
}

/** Counts the tasks of a run as Nx prints them. It first lists the projects, of which `tasksIn` tells the tasks. */
export function countTasks(tasksIn: (project: string) => number, onStep: (step: Step) => void): LineReader {
  let [at, of] = [0, 0];
  return readLines((raw) => {
    const line = plain(raw);
    const name = HEADER.exec(line)?.[1]?.split(' ')[0]?.replaceAll('"', '');
    if (name !== undefined) return onStep({ what: 'task', at: ++at, of: Math.max(at, of), name });
    if (at > 0) return;
    of += line.startsWith('- ') ? tasksIn(line.slice(2).trim()) : Number(/ and (\d+) tasks? /.exec(line)?.[1] ?? 0);
    if (of > 0) onStep({ what: `starting ${count(of, 'task')}` });
  }, MAX_LINE);
}

/** A header holds the task's id, with quotes around some targets, then its arguments and its cache status. */
function taskNamed(header: string | undefined, tasks: ReadonlyMap<string, unknown>): string | undefined {
  const words = header?.replaceAll('"', '').split(' ', 20) ?? [];
  return words.map((_, last) => words.slice(0, last + 1).join(' ')).findLast((id) => tasks.has(id));
}
