import { join } from 'node:path';
import type { Workspace } from '../../../e2e/support/nx.js';
import { PLAIN_LOOP, planOf } from '../rig/contenders.js';
import { inTurn, range, timed, type Finding, type Measured } from '../rig/figures.js';
import { historyOf } from '../rig/history.js';
import { startPlayer, type Player } from '../rig/player.js';
import { untilQuiet } from '../rig/quiet.js';
import { layeredProjects, rootOf, sourceOf, TARGETS, workspaceOf, type Project } from '../rig/workspace.js';
import { AGENTS, CONTENDERS, succeed } from './checks.js';

type Row = { contender: string; agent: string; 'total s': number; tasks: number };

interface Loop {
  contender: string;
  workspace: Workspace;
  player: Player;
  ms: number;
}

const BOTH = [CONTENDERS.b, CONTENDERS.ralph];

/** The time until the agent hears that a library fails its own test. B runs all that is affected, as release 0.1 did. */
export function measureFailure(dependents: number): Promise<Measured<Row>> {
  const core: Project = { name: 'core', layer: 'util', uses: [] };
  const users = range(dependents).map((n): Project => ({ name: `user-${n}`, layer: 'feature', uses: [core] }));
  const app: Project = { name: 'app', layer: 'app', uses: [core] };
  return withLoops({ projects: [core, ...users.slice(1), app], own: app, phases: 1, iterations: 2 }, async (loops) => {
    for (const loop of loops) {
      await untilQuiet();
      loop.workspace.executed();
      loop.workspace.write(sourceOf(core, 1, true));
      loop.ms = await loop.player.claim();
    }
    const rows = loops.map((loop) => rowOf(loop, AGENTS.claims));
    // Only a loop that has refused the change is still there to take this.
    for (const { workspace, player } of loops) {
      workspace.write({ ...sourceOf(core, 0), ...sourceOf(app, 1) });
      await player.claim();
      player.expectEnd();
    }
    return { rows, findings: [ratioOf(rows, `A failing change with ${dependents} dependents`, 0.1)] };
  });
}

/** From the start of `nx run app:ralph` to its end, with the agent's own checks. */
export async function measureWholeRun({ size, phases }: { size: number; phases: number }): Promise<Measured<Row>> {
  const projects = layeredProjects(size);
  const own = projects.find(({ layer }) => layer === 'app') as Project;
  const steps = historyOf(projects, own, phases);
  const measured: Measured<Row> = { rows: [], findings: [] };
  for (const agent of Object.values(AGENTS)) {
    const rows = await withLoops({ projects, own, phases, iterations: steps.length }, async (loops) => {
      for (const [round, { files }] of steps.entries()) {
        for (const loop of inTurn(loops, round)) {
          await untilQuiet();
          loop.workspace.write(files);
          if (agent === AGENTS.pauses) await untilQuiet();
          const check = `${affectedIn(loop.workspace).join(' ')} --base=HEAD < /dev/null > /dev/null 2>&1`;
          if (agent === AGENTS.checks) loop.ms += await timed(() => loop.player.tell(check));
          loop.ms += await loop.player.claim();
        }
      }
      for (const { player } of loops) player.expectEnd();
      return loops.map((loop) => rowOf(loop, agent));
    });
    measured.rows.push(...rows);
    measured.findings.push(ratioOf(rows, `A whole run with an agent that ${agent}`, 1));
  }
  return measured;
}

/** Starts both loops where someone has been at work: the daemon runs, and the cache holds the own project's tasks. */
async function withLoops<T>(
  { projects, own, phases, iterations }: { projects: Project[]; own: Project; phases: number; iterations: number },
  play: (loops: Loop[]) => Promise<T>,
): Promise<T> {
  const plan = `${rootOf(own)}/PRD.md`;
  const workspaces: Workspace[] = [];
  const loops: Loop[] = [];
  try {
    for (const contender of BOTH) {
      const isRalph = contender === CONTENDERS.ralph;
      const files = { [plan]: planOf(phases) };
      const workspace = workspaceOf(projects, { plugins: isRalph ? ['ralph'] : [], daemon: true, files });
      workspaces.push(workspace);
      await succeed(workspace.nx(['run-many', '-p', own.name, '-t', ...TARGETS]));
      workspace.executed();
      await untilQuiet();
      const [nx = '', ...affected] = affectedIn(workspace);
      const command = (agent: string): string[] =>
        isRalph
          ? [nx, 'run', `${own.name}:ralph`, '--roles=coder', `--agent-command=${agent}`]
          : ['node', PLAIN_LOOP, agent, String(iterations), plan, nx, ...affected, '--uncommitted'];
      const player = await startPlayer({ ...workspace, command });
      loops.push({ contender, workspace, player, ms: player.opening });
    }
    return await play(loops);
  } finally {
    for (const workspace of workspaces) await workspace.nx(['daemon', '--stop']);
  }
}

function affectedIn({ root }: Workspace): string[] {
  return [join(root, 'node_modules', '.bin', 'nx'), 'affected', '-t', ...TARGETS];
}

function rowOf({ contender, workspace, ms }: Loop, agent: string): Row {
  return { contender, agent, 'total s': ms / 1000, tasks: workspace.executed().length };
}

function ratioOf([byHand, ralph]: readonly Row[], what: string, most: number): Finding {
  const value = (ralph?.['total s'] ?? NaN) / (byHand?.['total s'] ?? NaN);
  return { what: `${what}: Ralph's time against "${CONTENDERS.b}"`, value, most };
}
