import { appendFileSync, createReadStream, existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CheckResult, Step } from '../../events.js';
import { Excerpt } from '../../process/excerpt.js';
import { readLines, type LineReader } from '../../process/lines.js';
import { readText } from '../../text/files.js';
import { count, plain } from '../../text/words.js';
import { capture, withDenial, type CheckLimits } from '../shell.js';
import { NX_ITSELF } from '../verifier.js';
import type { ProjectGraph } from './graph.js';
import { nxProgram, withScratch } from './workspace.js';

export const BAIL = '--nx-bail';
export const UNCACHED = '--skip-nx-cache';
export const ALONE = '--exclude-task-dependencies';

export interface NxRun {
  /** `affected` or `run-many`, and what selects its projects. */
  args: readonly string[];
  targets: readonly string[];
  input?: string;
}

interface ProfiledTask {
  ph: string;
  /** The task's id, which may end in a configuration. */
  name: string;
  /** In microseconds. */
  dur: number;
  args: { target: { project: string; target: string }; status: string };
}

/** Nx gives no section to a task in a batch. It never started those that are `notRun`. */
type NxOutput = { sections: Map<string, Excerpt>; notRun: string[] };

/** In GitHub Actions, a group mark and an icon come first. */
const HEADER = /^(?:::group::\S* +)?> nx run (.+)$/;
const SUMMARY = /^ NX {3}(Running targets? .* (failed|did not complete)|Successfully ran )|^Performance Profile: /;
const MAX_LINE = 1024 * 1024;

/**
 * Runs one Nx process, and returns a result for each task. Nx also exits 0 when
 * nothing ran, so results come from its profile, which lists the tasks that ended.
 */
export function runTasks(run: NxRun, graph: ProjectGraph, limits: CheckLimits): Promise<CheckResult[]> {
  return withScratch(limits.root, async (scratch) => {
    // In a sandbox, the tasks can write only the first folder.
    const lent = mkdtempSync(join(scratch, 'nx-'));
    const [profile, stdout, stderr] = [join(lent, 'profile'), join(scratch, 'stdout'), join(scratch, 'stderr')];
    // Without either flag, NX_BAIL would decide.
    const bail = run.args.includes(BAIL) ? [] : [`${BAIL}=false`];
    const args = [...run.args, ...bail, `--targets=${run.targets.join(',')}`, '--output-style=static'];
    const env = { ...limits.env, NX_PROFILE: relative(realpathSync(limits.root), profile) };
    const tasksIn = (name: string): number => run.targets.filter((target) => graph.get(name)?.targets[target]).length;
    const counter = limits.onStep && countTasks(tasksIn, limits.onStep);
    // Which tasks failed is known only at the end. Until then their output waits on disk.
    const onStdout = (text: string): unknown => [appendFileSync(stdout, text), counter?.add(text)];
    const onStderr = (text: string): void => appendFileSync(stderr, text);
    const program = { ...nxProgram(args, { ...limits, env }), lent: [lent], input: run.input, onStdout, onStderr };
    const { passed, output, ms, denials } = await capture(program, limits);

    const events = JSON.parse((!limits.signal.aborted && readText(profile)) || '[]') as ProfiledTask[];
    const tasks = events.filter(({ ph }) => ph === 'X');
    const wanted = new Map(tasks.map(({ name, args }) => [name, limits.keepsOutput || args.status === 'failure']));
    const files = limits.keepsOutput || !passed ? [stdout, stderr] : [];
    const { sections, notRun } = await splitOutput(files, wanted, limits.maxBytes);
    const results = tasks.flatMap((task) => {
      const [result, own] = [resultOf(task, run, graph), sections.get(task.name)?.toString().trim()];
      if (!result || own === undefined) return result ?? [];
      return { ...result, output: own || (result.status === 'failed' ? output : '') };
    });
    if (passed) return results;
    results.push(...notRun.flatMap((id) => skipped(id, run.targets, graph) ?? []));
    if (results.some(({ status }) => status === 'failed')) return results.map((each) => withDenial(each, denials));
    return [...results, { name: NX_ITSELF, status: 'failed', ms, output }];
  });
}

function resultOf({ name: id, dur, args }: ProfiledTask, run: NxRun, graph: ProjectGraph): CheckResult | undefined {
  const { project, target } = args.target;
  const known = { name: `${project}:${target}`, project, ms: Math.round(dur / 1000) || 0 };
  if (args.status === 'failure') return { ...known, status: 'failed' };
  if (args.status !== 'success' && !args.status.includes('-cache')) return skipped(id, run.targets, graph);
  // A task that does nothing proves nothing. Those that it depends on are reported themselves.
  if (graph.get(project)?.targets[target]?.executor === 'nx:noop') return undefined;
  return { ...known, status: args.status === 'success' ? 'passed' : 'cached' };
}

/** The result for a task that never ran, if it is one that was asked for. Projects and targets may both hold colons. */
export function skipped(id: string, targets: readonly string[], graph: ProjectGraph): CheckResult | undefined {
  const projects = [...id.matchAll(/:/g)].map(({ index }) => id.slice(0, index)).filter((name) => graph.has(name));
  const tasks = projects
    .reverse()
    .flatMap((project) => targets.map((target) => ({ name: `${project}:${target}`, project })));
  const task = tasks.find(({ name }) => id === name) ?? tasks.find(({ name }) => id.startsWith(`${name}:`));
  return task && { ...task, status: 'skipped', ms: 0 };
}

/**
 * Splits the files of Nx's static output by task. `wanted` tells, for every task of the run, whether to keep its text.
 * Output never decides a result, so a task that prints what looks like Nx does no harm.
 */
async function splitOutput(files: string[], wanted: ReadonlyMap<string, boolean>, maxBytes: number): Promise<NxOutput> {
  const sections = new Map([...wanted].flatMap(([id, isWanted]) => (isWanted ? [[id, new Excerpt(maxBytes)]] : [])));
  let current: Excerpt | undefined;
  let [listing, notRun] = [false, [] as string[]];
  // Adding line by line would copy the excerpt for each.
  let pending = '';
  const turnTo = (next?: Excerpt): void => {
    current?.add(pending);
    [current, pending] = [next, ''];
  };
  const lines = readLines((raw) => {
    // Nx 22 puts this mark straight after a task's last character.
    const line = plain(raw).replace(/::endgroup::$/, '');
    const id = taskNamed(HEADER.exec(line)?.[1], wanted);
    if (id !== undefined || SUMMARY.test(line)) turnTo(sections.get(id ?? ''));
    else if (current) pending += `${line}\n`;
    if (pending.length > 65_536) turnTo(current);

    if (line.startsWith('Tasks not run because')) [listing, notRun] = [true, []];
    else if (listing && line.startsWith('- ')) notRun.push(line.slice(2));
    else if (line !== '') listing = false;
  }, MAX_LINE);
  for (const file of wanted.size > 0 ? files.filter(existsSync) : []) {
    for await (const text of createReadStream(file, 'utf8')) lines.add(text as string);
    lines.end();
    turnTo();
  }
  return { sections, notRun: notRun.filter((id) => !wanted.has(id)) };
}

/** Counts the tasks of a run as Nx prints them. It first lists the projects, of which `tasksIn` tells the tasks. */
function countTasks(tasksIn: (project: string) => number, onStep: (step: Step) => void): LineReader {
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
