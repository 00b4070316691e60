import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { treesHomeOf } from '../../../packages/runtime/src/record/local/folders.js';
import { planOf } from '../rig/contenders.js';
import { median, range, type Measured } from '../rig/figures.js';
import { startPlayer } from '../rig/player.js';
import { layeredProjects, rootOf, sourceOf, TARGETS, workspaceOf, type Project } from '../rig/workspace.js';
import { succeed } from './checks.js';

export interface Trial {
  projects: number;
  /** How many runs follow the first. */
  later: number;
  sandbox: boolean;
}

/** Runs of one phase each in one checkout: the time to their first agent, what Nx then has cached, and the disk. */
export async function measureTrees({ projects: size, later, sandbox }: Trial): Promise<Measured> {
  const projects = layeredProjects(size);
  const own = projects.find(({ layer }) => layer === 'data') as Project;
  const files = { [`${rootOf(own)}/PRD.md`]: planOf(later + 2) };
  const workspace = workspaceOf(projects, { plugins: ['ralph'], daemon: false, files });
  const { root, env } = workspace;
  // Nx chooses its folders, as it does for a user.
  delete env.NX_CACHE_DIRECTORY;
  delete env.NX_WORKSPACE_DATA_DIRECTORY;
  workspace.git('remote', 'add', 'origin', 'https://example.invalid/acme/shop.git');
  const start = workspace.git('rev-parse', 'HEAD');

  const rows = [];
  for (const run of range(later + 1)) {
    const player = await startPlayer({
      root,
      env: { ...env, RALPH_SANDBOX: String(sandbox) },
      command: (agent) => [
        join(root, 'node_modules', '.bin', 'ralph'),
        ...['run', `--project=${own.name}`, '--roles=coder', '--max-phases=1', `--agent-command=${agent}`],
        ...(sandbox ? [agent, env.TASK_LOG ?? ''].map((path) => `--sandbox-write=${join(path, '..')}`) : []),
      ],
    });
    player.write(sourceOf(own, run + 1));
    await player.claim();
    player.expectEnd();
    workspace.executed();
    await succeed(workspace.nx(['affected', '-t', ...TARGETS, `--base=${start}`]));
    const missed = workspace.executed().length;
    rows.push({
      run: run + 1,
      'start s': player.opening / 1000,
      'cache misses': missed,
      MB: megabytes(treesHomeOf(workspace)),
    });
  }

  const [first = NaN, ...others] = rows.map((row) => row['start s']);
  const checkout = megabytes(root, '--exclude=.git');
  return {
    rows,
    findings: [
      { what: 'A later start against the first', value: median(others) / first, most: 0.2 },
      {
        what: 'Tasks that "nx affected" then runs',
        value: Math.max(...rows.map((row) => row['cache misses'])),
        most: 0,
      },
      {
        what: "The trees' disk against the checkout's",
        value: Math.max(...rows.map(({ MB }) => MB)) / checkout,
        most: 2.1,
      },
    ],
  };
}

function megabytes(folder: string, ...flags: string[]): number {
  return parseInt(execFileSync('du', ['-sk', ...flags, folder], { encoding: 'utf8' })) / 1024;
}
