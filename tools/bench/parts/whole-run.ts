import { join } from 'node:path';
import type { Workspace } from '../../../e2e/support/nx.js';
import { PLAIN_LOOP, planOf } from '../rig/contenders.js';
import { inTurn, range, timed, type Finding, type Measured } from '../rig/figures.js';
import { historyOf } from '../rig/history.js';
import { startPlayer, type Player } from '../rig/player.js';
import { untilQuiet } from '../rig/quiet.js';
import { layeredProjects, rootOf, sourceOf, TARGETS, TEST, workspaceOf, type Project } from '../rig/workspace.js';
import { AGENTS, checkIn, CONTENDERS, succeed } from './checks.js';

type Row = { contender: string; agent: string; 'total s': number; tasks: number };

interface Loop {
  contender: string;
  workspace: Workspace;
  player: Player;
  ms: number;
}

interface Setup {
  contenders: string[];
  projects: Project[];
  own: Project;
  phases: number;
  iterations: number;
  /** Added to every project's test. */
  testMs?: number;
}

const BOTH = [CONTENDERS.b, CONTENDERS.ralph];
const BY_HAND = 'Ralph, with nx affected by hand';
/** Like B, it believes each result the first time. It has no target. */
const NO_RERUNS = 'Ralph, with --retry-checks=0';
/** As long as a small project's Vitest or Jest takes. The tests wait, so that the figure holds on a slow machine too. */
const REALISTIC_TEST_MS = 3000;

/** The time until the agent hears that a library fails its own test. B runs all that is affected, as release 0.1 did. */
export function measureFailure(dependents: number): Promise<Measured<Row>> {
  const core: Project = { name: 'core', layer: 'util', uses: [] };
  const users = range(dependents).map((n): Project => ({ name: `user-${n}`, layer: 'feature', uses: [core] }));
  const app: Project = { name: 'app', layer: 'app', uses: [core] };
  const projects = [core, ...users.slice(1), app];
  return withLoops({ contenders: BOTH, projects, own: app, phases: 1, iterations: 2 }, async (loops) => {
    for (const loop of loops) {
      await untilQuiet();
      loop.workspace.executed();
      loop.player.write(sourceOf(core, 1, true));
      loop.ms = await loop.player.claim();
    }
    const rows = loops.map((loop) => rowOf(loop, AGENTS.claims));
    // Only a loop that has refused the change is still there to take this.
    for (const { player } of loops) {
      player.write({ ...sourceOf(core, 0), ...sourceOf(app, 1) });
      await player.claim();
      player.expectEnd();
    }
    const ratio = ratioOf(rows, CONTENDERS.b, `A failing change with ${dependents} dependents`);
    return { rows, findings: [{ ...ratio, most: 0.1 }] };
  });
}

/** From the start of `nx run app:ralph` to its end, with an agent that checks first, as real ones do. */
export function measureWholeRun({ size, phases }: { size: number; phases: number }): Promise<Measured<Row>> {
  const projects = layeredProjects(size);
  const own = projects.find(({ layer }) => layer === 'app') as Project;
  const steps = historyOf(projects, own, phases);
  const contenders = [...BOTH, BY_HAND, NO_RERUNS];
  const setup = { contenders, projects, own, phases, iterations: steps.length, testMs: REALISTIC_TEST_MS };
  return withLoops(setup, async (loops) => {
    for (const [round, { files }] of steps.entries()) {
      for (const loop of inTurn(loops, round)) {
        await untilQuiet();
        loop.player.write(files);
        loop.ms += await timed(() =>
          loop.player.tell(checkIn(loop.contender === NO_RERUNS ? CONTENDERS.ralph : loop.contender)),
        );
        loop.ms += await loop.player.claim();
      }
    }
    for (const { player } of loops) player.expectEnd();
    const rows = loops.map((loop) => rowOf(loop, AGENTS.checks));
    const findings = [CONTENDERS.b, BY_HAND].map((other) => ({ ...ratioOf(rows, other, 'A whole run'), most: 0.9 }));
    return { rows, findings: [...findings, ratioOf(rows, CONTENDERS.b, 'A whole run', NO_RERUNS)] };
  });
}

/** Starts the loops where someone has been at work: the daemon runs, and the cache holds the own project's tasks. */
async function withLoops<T>(setup: Setup, play: (loops: Loop[]) => Promise<T>): Promise<T> {
  const { contenders, projects, own, phases, testMs } = setup;
  const workspaces: Workspace[] = [];
  const loops: Loop[] = [];
  try {
    for (const contender of contenders) {
      const tests = testMs
        ? projects.map((project) => [
            `${rootOf(project)}/src/index.test.js`,
            `${TEST}setTimeout(() => {}, ${testMs});\n`,
          ])
        : [];
      const files = { [planIn(own)]: planOf(phases), ...Object.fromEntries(tests) };
      const plugins = contender === CONTENDERS.b ? [] : ['ralph'];
      const workspace = workspaceOf(projects, { plugins, daemon: true, files });
      workspaces.push(workspace);
      await succeed(workspace.nx(['run-many', '-p', own.name, '-t', ...TARGETS]));
      workspace.executed();
      await untilQuiet();
      const player = await startPlayer({
        ...workspace,
        command: (agent) => commandOf(contender, workspace, agent, setup),
      });
      loops.push({ contender, workspace, player, ms: player.opening });
    }
    return await play(loops);
  } finally {
    for (const workspace of workspaces) await workspace.nx(['daemon', '--stop']);
  }
}

function commandOf(contender: string, workspace: Workspace, agent: string, { own, iterations }: Setup): string[] {
  const [nx = '', ...affected] = affectedIn(workspace);
  const flags = ['--roles=coder', ...(contender === NO_RERUNS ? ['--retry-checks=0'] : [])];
  return contender === CONTENDERS.b
    ? ['node', PLAIN_LOOP, agent, String(iterations), planIn(own), nx, ...affected, '--uncommitted']
    : [nx, 'run', `${own.name}:ralph`, ...flags, `--agent-command=${agent}`];
}

function planIn(project: Project): string {
  return `${rootOf(project)}/PRD.md`;
}

function affectedIn({ root }: Workspace): string[] {
  return [join(root, 'node_modules', '.bin', 'nx'), 'affected', '-t', ...TARGETS];
}

function rowOf({ contender, workspace, ms }: Loop, agent: string): Row {
  return { contender, agent, 'total s': ms / 1000, tasks: workspace.executed().length };
}

function ratioOf(rows: readonly Row[], other: string, what: string, subject = CONTENDERS.ralph): Finding {
  const secondsOf = (name: string): number => rows.find((row) => row.contender === name)?.['total s'] ?? NaN;
  return {
    what: `${what}: "${subject}" against "${other}"`,
    value: secondsOf(subject) / secondsOf(other),
  };
}
