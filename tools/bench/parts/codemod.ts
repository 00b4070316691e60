import { execa } from 'execa';
import type { Workspace } from '../../../e2e/support/nx.js';
import { scriptedAgent } from '../../fixtures/agent.js';
import { inTurn, median, range, timed, type Measured } from '../rig/figures.js';
import { layeredProjects, rootOf, TARGETS, workspaceOf } from '../rig/workspace.js';
import { CAMPAIGN, MEASURE, succeed } from './campaign.js';

const CODEMOD = "sed -i 's/revision = 0/revision = 1/' {projectRoot}/src/index.js";
const OWNERS = 50;

/**
 * A whole campaign that a codemod finishes, with every role and check, against that codemod and one `nx run-many` by
 * hand. Each starts on an empty cache. The codemod is as quick as one can be, so it hides none of Ralph's time.
 */
export async function measureCodemod(size: number): Promise<Measured> {
  const projects = layeredProjects(size);
  const newWorkspace = (): Workspace => workspaceOf(projects, { plugins: ['ralph'], daemon: false });
  const [own, other] = [newWorkspace(), newWorkspace()];
  const agent = scriptedAgent({});

  const script = projects.map((project) => CODEMOD.replace('{projectRoot}', rootOf(project))).join('\n');
  const byHand = await timed(async () => {
    await execa('sh', { input: script, cwd: other.root, env: other.env, extendEnv: false });
    await other.nx(['run-many', `--targets=${TARGETS.join(',')}`], { reject: true });
  });
  const planning = await timed(() => succeed(own, [...CAMPAIGN, MEASURE, `--codemod=${CODEMOD}`]));
  const running = await timed(() => succeed(own, ['run', `--agent-command=${agent.command}`]));
  if (own.git('grep', '-l', 'revision = 1', '--', '*/index.js').split('\n').length !== projects.length)
    throw new Error('The campaign has left projects undone.');

  const roles = agent.calls().map(({ env }) => env.RALPH_ROLE);
  const between = roles.slice(1).filter((role) => role !== 'architect' && role !== 'deslop');
  return {
    rows: [
      { projects: size, by: 'hand', s: byHand / 1000, tasks: other.executed().length, calls: '' },
      { projects: size, by: 'Ralph', s: running / 1000, tasks: own.executed().length, calls: roles.join(', ') },
    ],
    findings: [
      { what: 'Agent calls after the first project and before the closing', value: between.length, most: 0 },
      { what: 'The run against the codemod and run-many by hand', value: running / byHand, most: 2 },
      { what: 'The same, with writing the plan', value: (planning + running) / byHand },
    ],
  };
}

/** `ralph campaign --split=owners` and `ralph status` as whole programs, at a size and at a quarter of it. */
export async function measureOwners(size: number): Promise<Measured> {
  const samples = [size / 4, size].map((count) => {
    const projects = layeredProjects(count);
    const CODEOWNERS = projects.map((project, at) => `/${rootOf(project)}/ @shop/team-${at % OWNERS}\n`).join('');
    const workspace = workspaceOf(projects, { plugins: ['ralph'], daemon: false, files: { CODEOWNERS } });
    return { count, workspace, writing: [] as number[], status: [] as number[], plans: 0 };
  });
  for (const round of range(3)) {
    for (const sample of inTurn(samples, round)) {
      const { workspace } = sample;
      workspace.write({ campaigns: null });
      sample.writing.push(await timed(() => succeed(workspace, [...CAMPAIGN, MEASURE, '--split=owners'])));
      sample.status.push(await timed(() => succeed(workspace, ['status'])));
      sample.plans = workspace.git('ls-files', '--others', 'campaigns/*.md').split('\n').length;
    }
  }
  const rows = samples.map(({ count, plans, writing, status }) => {
    return { projects: count, plans, 'writing ms': median(writing), 'status ms': median(status) };
  });
  const growthOf = (key: 'writing ms' | 'status ms'): number => (rows[1]?.[key] ?? NaN) / (rows[0]?.[key] ?? NaN);
  return {
    rows,
    findings: [
      { what: 'Writing the plans for four times the projects', value: growthOf('writing ms'), most: 4 },
      { what: 'Status for four times the projects', value: growthOf('status ms'), most: 4 },
    ],
  };
}
