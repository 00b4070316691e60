import { appendFileSync, mkdtempSync, createReadStream, realpathSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CheckResult } from '../../events.js';
import { Excerpt } from '../../process/excerpt.js';
import type { Denied } from '../../process/start.js';
import { readIfPresent } from '../../text/files.js';
import { plain } from '../../text/words.js';
import { withDenial } from '../denied.js';
import { countTasks, readNxOutput, type NxOutput } from './output.js';
import { nxProgram, withScratch } from './program.js';
import { describeExit, type CheckLimits } from '../shell.js';
import { NX_ITSELF, type ProjectGraph } from '../verifier.js';
import { stream } from '../../process/stream.js';

export const BAIL = '--nx-bail';

export interface NxRun {
  /** `affected` or `run-many`, and what selects its projects. */
  args: readonly string[];
  targets: readonly string[];
  input?: string;
}

interface ProfiledTask {
  /** The task's id, which may end in a configuration. */
  name: string;
  /** In microseconds. */
  dur: number;
  args: { target: { project: string; target: string }; status: string };
}

/**
 * Runs one Nx process, and returns a result for each task. Nx also exits 0 when
 * nothing ran, so results come from its profile, which lists the tasks that ended.
 */
export function runTasks(run: NxRun, graph: ProjectGraph, limits: CheckLimits): Promise<CheckResult[]> {
  return withScratch(limits.root, async (scratch) => {
    const began = Date.now();
    // In a sandbox, the tasks can write only the first folder.
    const lent = mkdtempSync(join(scratch, 'nx-'));
    const [profile, stdout, stderr] = [join(lent, 'profile'), join(scratch, 'stdout'), join(scratch, 'stderr')];
    const allOutput = new Excerpt(limits.maxBytes);
    // Which tasks failed is known only at the end. Until then their output waits on disk.
    const spool = (file: string, also?: (text: string) => void): ((text: string) => void) => {
      writeFileSync(file, '');
      return (text) => {
        appendFileSync(file, text);
        allOutput.add(text);
        also?.(text);
      };
    };
    // Without either flag, NX_BAIL would decide.
    const bail = run.args.includes(BAIL) ? [] : [`${BAIL}=false`];
    const args = [...run.args, ...bail, `--targets=${run.targets.join(',')}`, '--output-style=static'];
    const denials: Denied[] = [];
    const tasksIn = (name: string): number => run.targets.filter((target) => graph.get(name)?.targets[target]).length;
    const exit = await stream(limits.launcher, {
      ...nxProgram(args, {
        ...limits,
        env: { ...limits.env, NX_PROFILE: relative(realpathSync(limits.root), profile) },
      }),
      purpose: 'check',
      cwd: limits.root,
      lent: [lent],
      input: run.input,
      signal: limits.signal,
      onStdout: spool(stdout, limits.onStep && countTasks(tasksIn, limits.onStep).add),
      onStderr: spool(stderr),
      onDenial: (denied) => denials.push(denied),
    });

    const tasks = limits.signal.aborted ? [] : readProfile(profile);
    const hasPassed = exit.code === 0 && !limits.signal.aborted;
    const isWanted = ({ args }: ProfiledTask): boolean => limits.keepsOutput || args.status === 'failure';
    const output = await splitOutput(
      tasks.some(isWanted) || !hasPassed ? [stdout, stderr] : [],
      tasks,
      limits.maxBytes,
      isWanted,
    );
    const everything = plain(allOutput.toString()).trim();
    const results = tasks.flatMap((task) => {
      const result = resultOf(task, run, graph);
      if (!result || !isWanted(task)) return result ?? [];
      return { ...result, output: output.of(task.name) || (result.status === 'failed' ? everything : '') };
    });
    if (hasPassed) return results;
    results.push(...output.notRun().flatMap((id) => skipped(id, run.targets, graph) ?? []));
    if (results.some(({ status }) => status === 'failed')) return results.map((each) => withDenial(each, denials));
    const ending = `${everything}\n${describeExit(exit, limits)}`.trim();
    return [...results, { name: NX_ITSELF, status: 'failed', ms: Date.now() - began, output: ending }];
  });
}

function readProfile(file: string): ProfiledTask[] {
  const events = JSON.parse(readIfPresent(file)?.toString() || '[]') as (ProfiledTask & { ph: string })[];
  return events.filter(({ ph }) => ph === 'X');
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

async function splitOutput(
  files: readonly string[],
  tasks: ProfiledTask[],
  maxBytes: number,
  isWanted: (task: ProfiledTask) => boolean,
): Promise<NxOutput> {
  const output = readNxOutput(new Map(tasks.map((task) => [task.name, isWanted(task)])), maxBytes);
  for (const file of tasks.length > 0 ? files : []) {
    for await (const text of createReadStream(file, 'utf8')) output.add(text as string);
    output.end();
  }
  return output;
}
