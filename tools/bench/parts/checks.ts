import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Workspace } from '../../../e2e/support/nx.js';
import { PLAIN_LOOP, planOf } from '../rig/contenders.js';
import { inTurn, median, range, sum, timed, type Finding, type Measured } from '../rig/figures.js';
import { beyond, historyOf, nameOf, type Step, type Task } from '../rig/history.js';
import { startPlayer } from '../rig/player.js';
import { untilQuiet } from '../rig/quiet.js';
import { commandOf, layeredProjects, rootOf, TARGETS, workspaceOf, type Project } from '../rig/workspace.js';

export interface Trial {
  projects: number;
  phases: number;
  /** In how many iterations A is timed. */
  samples: number;
}

export const CONTENDERS = {
  a: 'A: every check',
  b: 'B: nx affected',
  ralph: 'Ralph',
  floor: 'floor',
  bound: 'floor + cached nx run',
};
export const AGENTS = { claims: 'claims at once', pauses: 'pauses first', checks: 'checks first' };

/** The agent's own checks, with the Nx of the tree in which it works. */
const BY_AGENT = `node_modules/.bin/nx affected -t ${TARGETS.join(' ')}`;

/** How an agent checks first. Under Ralph, that is the command which its prompt names. */
export function checkIn(contender: string): string {
  return `${contender === CONTENDERS.ralph ? 'ralph check' : `${BY_AGENT} --base=HEAD`} < /dev/null > /dev/null 2>&1`;
}

/** Of more tasks than this, A runs only so many, and its time is scaled up. Every project's checks do the same work. */
const MOST_SAMPLED = 400;

export type Row = {
  projects: number;
  contender: string;
  agent: string;
  'median ms': number;
  'total s': number;
  'start s': number;
  tasks: number;
  'beyond floor': number;
  'peak MB': number;
};

/** The time outside the agent in each iteration, and the tasks that ran in it. */
interface Score {
  ms: number[];
  tasks: number;
  beyond: number;
}

interface Runner {
  play(step: Step, round: number): Promise<void>;
  finish(): Omit<Row, 'projects'>[];
}

interface Stage {
  projects: Project[];
  own: Project;
  steps: Step[];
  open(plugins: string[]): Workspace;
}

/** Plays one history through every contender, an iteration at a time. */
export async function measureChecks({ projects: size, phases, samples }: Trial): Promise<Measured<Row>> {
  const projects = layeredProjects(size);
  const own = projects.find(({ layer }) => layer === 'app') as Project;
  const workspaces: Workspace[] = [];
  const open = (plugins: string[]): Workspace => {
    const files = { [`${rootOf(own)}/PRD.md`]: planOf(phases) };
    const workspace = workspaceOf(projects, { plugins, daemon: true, files });
    workspaces.push(workspace);
    return workspace;
  };
  const stage = { projects, own, steps: historyOf(projects, own, phases), open };

  try {
    const runners = [await references(stage, samples)];
    for (const agent of Object.values(AGENTS)) {
      for (const contender of [CONTENDERS.b, CONTENDERS.ralph]) runners.push(await loop(stage, contender, agent));
    }
    for (const [round, step] of stage.steps.entries()) {
      for (const runner of inTurn(runners, round)) {
        await untilQuiet();
        await runner.play(step, round);
      }
    }
    const rows = runners.flatMap((runner) => runner.finish()).map((row) => ({ projects: size, ...row }));
    return { rows, findings: Object.values(AGENTS).flatMap((agent) => findingsOf(rows, agent)) };
  } finally {
    for (const workspace of workspaces) await workspace.nx(['daemon', '--stop']);
  }
}

async function loop({ own, steps, open }: Stage, contender: string, agent: string): Promise<Runner> {
  const workspace = open(contender === CONTENDERS.ralph ? ['ralph'] : []);
  const bin = (name: string): string => join(workspace.root, 'node_modules', '.bin', name);
  const affected = [bin('nx'), 'affected', '-t', ...TARGETS];
  // The daemon is running before any clock is, as it would be for someone at work in the repository.
  await succeed(workspace.nx(['show', 'projects']));
  const player = await startPlayer({
    ...workspace,
    command: (path) =>
      contender === CONTENDERS.ralph
        ? [bin('ralph'), 'run', `--project=${own.name}`, '--roles=coder', `--agent-command=${path}`]
        : ['node', PLAIN_LOOP, path, String(steps.length), `${rootOf(own)}/PRD.md`, ...affected, '--uncommitted'],
  });
  // Ralph's opening baseline.
  workspace.executed();

  const score: Score = { ms: [], tasks: 0, beyond: 0 };
  return {
    async play({ files, tasks, fails }) {
      player.write(files);
      // A model writes its final message after its last edit, and the daemon uses that time.
      if (agent === AGENTS.pauses) await untilQuiet();
      if (agent === AGENTS.checks) await player.tell(checkIn(contender));
      const byAgent = workspace.executed();
      score.ms.push(await player.claim());
      const executed = workspace.executed();
      // Ralph need not go on after a failure, and runs the failed test once more to see whether it is flaky.
      const reruns = fails && executed.filter((name) => name === nameOf(fails)).length > 1 ? 1 : 0;
      const missed = (fails ? [fails] : tasks)
        .map(nameOf)
        .filter((name) => !byAgent.includes(name) && !executed.includes(name));
      if (missed.length > 0) throw new Error(`${contender} never ran ${missed.join(', ')}.`);
      score.tasks += executed.length;
      score.beyond += beyond(tasks, executed) - reruns;
    },
    finish() {
      player.expectEnd();
      return [{ ...rowOf(contender, agent, score), 'start s': player.opening / 1000, 'peak MB': player.memory().peak }];
    },
  };
}

/** A and the floor start their tasks directly, so neither pays for Nx, and no agent makes a difference to them. */
async function references({ projects, own, steps, open }: Stage, samples: number): Promise<Runner> {
  const workspace = open([]);
  const cachedRun = (): Promise<void> => succeed(workspace.nx(['run', `${own.name}:test`]));
  const direct = open([]);
  const every = projects.flatMap((project) => TARGETS.map((target): Task => ({ project, target })));
  const share = every.slice(-MOST_SAMPLED);
  const sampled = range(samples).map((n) => Math.floor(((n + 0.5) * steps.length) / samples));
  const [all, floor, cached] = [[] as number[], [] as number[], [] as number[]];
  await cachedRun();

  return {
    async play({ files, tasks }, round) {
      direct.write(files);
      floor.push(await timed(() => runDirectly(direct, tasks)));
      cached.push(await timed(cachedRun));
      if (sampled.includes(round))
        all.push(((await timed(() => runDirectly(direct, share))) * every.length) / share.length);
    },
    finish() {
      const needed = sum(steps.map(({ tasks }) => tasks.length));
      const tasks = every.length * steps.length;
      const bound = floor.map((ms, round) => ms + (cached[round] ?? NaN));
      return [
        rowOf(CONTENDERS.a, 'either', { ms: steps.map(() => median(all)), tasks, beyond: tasks - needed }),
        rowOf(CONTENDERS.floor, 'either', { ms: floor, tasks: needed, beyond: 0 }),
        rowOf(CONTENDERS.bound, 'either', { ms: bound, tasks: needed, beyond: 0 }),
      ];
    },
  };
}

/** As many at a time as Nx runs. */
async function runDirectly({ root, env }: Workspace, tasks: readonly Task[]): Promise<void> {
  const input = tasks.map(({ project, target }) => commandOf(project, target)).join('\0');
  const args = ['-0', '-n', '1', '-P', String(availableParallelism()), 'sh', '-c'];
  await execa('xargs', args, { cwd: root, env, extendEnv: false, input, reject: false });
}

export async function succeed(call: ReturnType<Workspace['nx']>): Promise<void> {
  const { failed, all } = await call;
  if (failed) throw new Error(`Nx failed:\n${String(all)}`);
}

function rowOf(contender: string, agent: string, { ms, tasks, beyond }: Score): Omit<Row, 'projects'> {
  return {
    contender,
    agent,
    'median ms': median(ms),
    'total s': sum(ms) / 1000,
    'start s': NaN,
    tasks,
    'beyond floor': beyond,
    'peak MB': NaN,
  };
}

function findingsOf(rows: readonly Row[], agent: string): Finding[] {
  const of = (contender: string): Row =>
    rows.find((row) => row.contender === contender && [agent, 'either'].includes(row.agent)) as Row;
  const ralph = of(CONTENDERS.ralph);
  const against = (contender: string, most?: number): Finding => ({
    what: `Agent that ${agent}: Ralph's total against "${contender}"`,
    value: ralph['total s'] / of(contender)['total s'],
    // The targets for time are set at this size.
    most: ralph.projects === 200 ? most : undefined,
  });
  return [
    { what: `Agent that ${agent}: Ralph's tasks beyond the floor`, value: ralph['beyond floor'], most: 0 },
    against(CONTENDERS.a),
    against(CONTENDERS.b, 1),
    against(CONTENDERS.bound),
  ];
}
