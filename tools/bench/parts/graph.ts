import { planOf } from '../rig/contenders.js';
import { inTurn, median, range, timed, type Measured } from '../rig/figures.js';
import { layeredProjects, rootOf, workspaceOf } from '../rig/workspace.js';

/** It matches the same files and adds nothing, which shows what Nx spends on any plugin. */
const EMPTY_PLUGIN = {
  'node_modules/empty-plugin/package.json': { name: 'empty-plugin', main: 'index.js' },
  'node_modules/empty-plugin/index.js': "exports.createNodes = ['**/PRD.md', () => []];\n",
};
const SETUPS = { 'no plugin': [], 'an empty plugin': ['empty-plugin'], Ralph: ['ralph'] };

/** What the plugin adds to building the project graph. Without the daemon, every call builds it. */
export async function measureGraph({
  projects: size,
  rounds,
}: {
  projects: number;
  rounds: number;
}): Promise<Measured> {
  const projects = layeredProjects(size);
  const planned = projects.slice(-size / 10);
  const files = Object.fromEntries(planned.map((project) => [`${rootOf(project)}/PRD.md`, planOf(20)]));
  const entries = Object.entries(SETUPS).map(([name, plugins]) => ({
    name,
    workspace: workspaceOf(projects, { plugins, daemon: false, files }),
    ms: [] as number[],
  }));

  // The first call fills Nx's file caches, and shows that the plugin is at work.
  for (const { name, workspace } of entries) {
    workspace.write(EMPTY_PLUGIN);
    const { stdout, all } = await workspace.nx(['show', 'projects', '--with-target=ralph', '--json']);
    const found = (JSON.parse(String(stdout)) as string[]).length;
    if (found !== (name === 'Ralph' ? planned.length : 0)) throw new Error(`With ${name}, Nx says:\n${String(all)}`);
  }
  for (const round of range(rounds)) {
    for (const { workspace, ms } of inTurn(entries, round))
      ms.push(await timed(() => workspace.nx(['show', 'projects'])));
  }

  const [none = NaN, empty = NaN, ralph = NaN] = entries.map(({ ms }) => median(ms));
  return {
    rows: entries.map(({ name, ms }) => ({
      projects: size,
      plans: planned.length,
      with: name,
      'median ms': median(ms),
    })),
    findings: [
      { what: 'Percent that Ralph adds', value: 100 * (ralph / none - 1), most: 5 },
      { what: 'Percent that an empty plugin adds', value: 100 * (empty / none - 1) },
    ],
  };
}
