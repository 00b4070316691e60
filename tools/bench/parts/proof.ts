import { join } from 'node:path';
import type { Files } from '../../fixtures/folder.js';
import { planOf } from '../rig/contenders.js';
import type { Finding, Measured } from '../rig/figures.js';
import { startPlayer } from '../rig/player.js';
import { layeredProjects, rootOf, sourceOf, TEST, workspaceOf, type Project } from '../rig/workspace.js';

/** The claims, each with the most tasks that the proof may add to it. */
const CLAIMS: [what: string, files: (library: Project) => Files, most: number][] = [
  ['source alone', (library) => sourceOf(library, 1), 0],
  ['source and a new test', (library) => ({ ...sourceOf(library, 2), ...testOfRevision(library) }), 1],
];

/** Counts the tasks that the same claims on a library cost with the proof and without, in workspaces of several sizes. */
export async function measureProof(sizes: readonly number[]): Promise<Measured> {
  const rows: Measured['rows'] = [];
  const findings: Finding[] = [];
  for (const size of sizes) {
    const [off, on] = [await tasksOfClaims(size, 'off'), await tasksOfClaims(size, 'report')];
    for (const [at, [claim, , most]] of CLAIMS.entries()) {
      const [without = NaN, withProof = NaN] = [off[at], on[at]];
      rows.push({ projects: size, claim, 'tasks without proof': without, 'tasks with proof': withProof });
      findings.push({
        what: `${size} projects, ${claim}: tasks that the proof adds`,
        value: withProof - without,
        most,
      });
    }
  }
  return { rows, findings };
}

async function tasksOfClaims(size: number, proof: string): Promise<number[]> {
  const projects = layeredProjects(size);
  const library = projects.find(({ layer }) => layer === 'data') as Project;
  const files = { [`${rootOf(library)}/PRD.md`]: planOf(CLAIMS.length + 1) };
  const workspace = workspaceOf(projects, { plugins: ['ralph'], daemon: false, files });
  const ralph = join(workspace.root, 'node_modules', '.bin', 'ralph');
  const flags = [`--project=${library.name}`, '--roles=coder', `--proof=${proof}`, `--max-phases=${CLAIMS.length}`];
  const player = await startPlayer({
    ...workspace,
    command: (agent) => [ralph, 'run', ...flags, `--agent-command=${agent}`],
  });
  await player.printed('Baseline of the dependents');

  const counts: number[] = [];
  for (const [, filesOf] of CLAIMS) {
    workspace.executed();
    player.write(filesOf(library));
    await player.claim();
    counts.push(workspace.executed().length);
  }
  player.expectEnd();
  return counts;
}

function testOfRevision(library: Project): Files {
  const path = `${rootOf(library)}/src/index.test.js`;
  const added = `\ntest('is revised', () => {\n  assert.equal(revision, 2);\n});\n`;
  const imports = "import { test } from 'node:test';\nimport { revision, sort }";
  return { [path]: TEST.replace('import { sort }', imports) + added };
}
