import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../../../e2e/support/nx.js';
import { CLAIM } from '../../fixtures/agent.js';
import { folderWith } from '../../fixtures/folder.js';
import { inTurn, median, range, timed, type Measured } from '../rig/figures.js';
import { startPlayer, type Player } from '../rig/player.js';
import { layeredProjects, workspaceOf } from '../rig/workspace.js';

export const CAMPAIGN = ['campaign', 'Raise the revision of {project}'];
export const MEASURE = "--measure=grep -c 'revision = 0' {projectRoot}/src/index.js";
const WORK = `sed -i 's/revision = 0/revision = 1/' */"$RALPH_PROJECT"/src/index.js`;
/** How many phases stand for the tenth, and for the last. */
const SAMPLE = 9;

interface Contender {
  loop: Player;
  /** Does one phase. */
  step(): Promise<{ ms: number; bytes: number }>;
}

/**
 * A whole campaign with its measures and without the checks, which are Nx's time. Its last phases take turns with
 * those around the tenth of a second campaign, so that both meet the same machine.
 */
export async function measureCampaign(size: number): Promise<Measured> {
  const workspace = workspaceOf(layeredProjects(size), { plugins: ['ralph'], daemon: false });
  const unmeasured = await timed(() => succeed(workspace, [...CAMPAIGN, '--dry-run']));
  const measured = await timed(() => succeed(workspace, [...CAMPAIGN, MEASURE]));

  const long = await start(workspace, size);
  for (let phase = 1; phase < size - SAMPLE; phase++) await long.step();
  const short = await start(await plannedWorkspace(size), size, 5 + SAMPLE + 1);
  for (let phase = 1; phase <= 5; phase++) await short.step();
  const samples = [short, long].map((contender) => ({ contender, ms: [] as number[], bytes: [] as number[] }));
  for (const round of range(SAMPLE)) {
    for (const sample of inTurn(samples, round)) {
      const { ms, bytes } = await sample.contender.step();
      sample.ms.push(ms);
      sample.bytes.push(bytes);
    }
  }
  const tenth = { ms: median(samples[0]?.ms ?? []), bytes: samples[0]?.bytes[4] ?? NaN };
  await short.step();
  const closing = await long.step();
  const last = { ms: median(samples[1]?.ms ?? []), bytes: closing.bytes };
  for (const { loop } of [short, long]) loop.expectEnd();

  return {
    rows: [
      { projects: size, phase: 'tenth', 'own ms': tenth.ms, 'prompt bytes': tenth.bytes },
      { projects: size, phase: 'last', 'own ms': last.ms, 'prompt bytes': last.bytes },
    ],
    findings: [
      { what: 'Seconds to write the plan, without measures', value: unmeasured / 1000, most: 10 },
      { what: 'Seconds to write it with them', value: measured / 1000 },
      { what: 'Seconds for the last phase and the closing, which runs every measure', value: closing.ms / 1000 },
      { what: "Ralph's own time for the last phase against the tenth", value: last.ms / tenth.ms, most: 1.5 },
      { what: 'The last prompt against the tenth', value: last.bytes / tenth.bytes, most: 1.5 },
      { what: 'Peak memory in MB', value: long.loop.memory().peak, most: 300 },
    ],
  };
}

/** The phases after the example, with every check and an agent that sleeps: in one lane, and then in four. */
export async function measureLanes(setup: { projects: number; phases: number; seconds: number }): Promise<Measured> {
  const { projects, phases, seconds } = setup;
  const rows = [];
  for (const lanes of [1, 4]) {
    const workspace = await plannedWorkspace(projects);
    const status = join(folderWith(), 'status');
    const agent = `${WORK}; cat /proc/$PPID/status > ${status}; echo "${CLAIM}"`;
    const run = (sleep: number, ...flags: string[]): Promise<void> =>
      succeed(workspace, ['run', '--roles=coder', `--agent-command=sleep ${sleep}; ${agent}`, ...flags]);
    await run(0, '--max-phases=1');
    const ms = await timed(() => run(seconds, `--max-phases=${phases}`, `--concurrency=${lanes}`));
    const finished = workspace.subjects().filter((subject) => subject.includes('completed')).length - 1;
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(status, 'utf8'))?.[1]) / 1024;
    if (finished !== phases) throw new Error(`${finished} phases were finished, and not ${phases}.`);
    rows.push({ projects, lanes, phases, 'agent s': seconds, 'total s': ms / 1000, 'peak MB': peak });
  }
  const [one = NaN, four = NaN] = rows.map((row) => row['total s']);
  return {
    rows,
    findings: [
      { what: 'Four lanes against one', value: four / one, most: 0.35 },
      { what: 'Peak memory in MB', value: Math.max(...rows.map((row) => row['peak MB'])), most: 300 },
    ],
  };
}

async function plannedWorkspace(size: number): Promise<Workspace> {
  const workspace = workspaceOf(layeredProjects(size), { plugins: ['ralph'], daemon: false });
  await succeed(workspace, [...CAMPAIGN, MEASURE]);
  return workspace;
}

export async function succeed(workspace: Workspace, args: string[]): Promise<void> {
  const { exitCode, all } = await workspace.ralph(args);
  if (exitCode !== 0) throw new Error(`ralph ${args.join(' ')} failed:\n${String(all).slice(-3000)}`);
}

async function start({ root, env }: Workspace, size: number, phases = 0): Promise<Contender> {
  const program = join(root, 'node_modules', 'ralph', 'dist', 'ralph.js');
  const flags = ['--roles=coder', '--no-verify', `--max-iterations=${size}`, `--max-phases=${phases}`];
  const command = (agent: string): string[] => [process.execPath, program, 'run', `--agent-command=${agent}`, ...flags];
  const loop = await startPlayer({ root, env, command });
  const count = join(folderWith(), 'bytes');
  return {
    loop,
    async step() {
      await loop.tell(`wc -c > ${count}; ${WORK}`);
      return { bytes: Number(readFileSync(count, 'utf8')), ms: await loop.claim() };
    },
  };
}
