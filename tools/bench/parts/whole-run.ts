import { join } from 'node:path';
import type { Workspace } from '../../../e2e/support/nx.js';
import { folderWith } from '../../fixtures/folder.js';
import { PLAIN_LOOP, planOf } from '../rig/contenders.js';
import { inTurn, range, timed, type Finding, type Measured } from '../rig/figures.js';
import { historyOf } from '../rig/history.js';
import { startPlayer, type Player } from '../rig/player.js';
import { untilQuiet } from '../rig/quiet.js';
import { layeredProjects, rootOf, sourceOf, TARGETS, workspaceOf, type Project } from '../rig/workspace.js';
import { AGENTS, BY_AGENT, CONTENDERS, succeed } from './checks.js';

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
}

const BOTH = [CONTENDERS.b, CONTENDERS.ralph];
/** What any loop behind `nx run` must pay: a plugin, that call, and one `nx affected` for each iteration. */
const NX_ALONE = 'Nx alone';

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
    const ratio = ratioOf(rows, CONTENDERS.ralph, `A failing change with ${dependents} dependents`);
    return { rows, findings: [{ ...ratio, most: 0.1 }] };
  });
}

/** From the start of `nx run app:ralph` to its end, with the agent's own checks. */
export async function measureWholeRun({ size, phases }: { size: number; phases: number }): Promise<Measured<Row>> {
  const projects = layeredProjects(size);
  const own = projects.find(({ layer }) => layer === 'app') as Project;
  const steps = historyOf(projects, own, phases);
  const setup = { contenders: [...BOTH, NX_ALONE], projects, own, phases, iterations: steps.length };
  const measured: Measured<Row> = { rows: [], findings: [] };
  for (const agent of Object.values(AGENTS)) {
    const rows = await withLoops(setup, async (loops) => {
      for (const [round, { files }] of steps.entries()) {
        for (const loop of inTurn(loops, round)) {
          await untilQuiet();
          loop.player.write(files);
          if (agent === AGENTS.pauses) await untilQuiet();
          const check = `${BY_AGENT} --base=HEAD < /dev/null > /dev/null 2>&1`;
          if (agent === AGENTS.checks) loop.ms += await timed(() => loop.player.tell(check));
          loop.ms += await loop.player.claim();
        }
      }
      for (const { player } of loops) player.expectEnd();
      return loops.map((loop) => rowOf(loop, agent));
    });
    measured.rows.push(...rows);
    const what = `A whole run with an agent that ${agent}`;
    measured.findings.push({ ...ratioOf(rows, CONTENDERS.ralph, what), most: 1 }, ratioOf(rows, NX_ALONE, what));
  }
  return measured;
}

/** Starts the loops where someone has been at work: the daemon runs, and the cache holds the own project's tasks. */
async function withLoops<T>(setup: Setup, play: (loops: Loop[]) => Promise<T>): Promise<T> {
  const { contenders, projects, own, phases } = setup;
  const workspaces: Workspace[] = [];
  const loops: Loop[] = [];
  try {
    for (const contender of contenders) {
      const files = { [planIn(own)]: planOf(phases) };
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
  if (contender === CONTENDERS.ralph)
    return [nx, 'run', `${own.name}:ralph`, '--roles=coder', `--agent-command=${agent}`];
  const loopOn = (plan: string): string[] => [
    'node',
    PLAIN_LOOP,
    agent,
    String(iterations),
    plan,
    nx,
    ...affected,
    '--uncommitted',
  ];
  if (contender === CONTENDERS.b) return loopOn(planIn(own));
  // Its plan lies outside the workspace, where a tick costs nothing.
  return ['sh', '-c', `"$0" run ${own.name}:lint && exec "$@"`, nx, ...loopOn(join(folderWith({ plan: '' }), 'plan'))];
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

function ratioOf(rows: readonly Row[], contender: string, what: string): Finding {
  const secondsOf = (name: string): number => rows.find((row) => row.contender === name)?.['total s'] ?? NaN;
  return {
    what: `${what}: "${contender}" against "${CONTENDERS.b}"`,
    value: secondsOf(contender) / secondsOf(CONTENDERS.b),
  };
}
