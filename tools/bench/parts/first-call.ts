import { join } from 'node:path';
import { planOf } from '../rig/contenders.js';
import { range, type Measured } from '../rig/figures.js';
import { startPlayer } from '../rig/player.js';
import { rootOf, workspaceOf, type Project } from '../rig/workspace.js';

/** How soon the first agent starts on a library with many dependents and a cold cache, beside the end of the whole baseline. */
export async function measureFirstCall(dependents: number): Promise<Measured> {
  const library: Project = { name: 'core', layer: 'util', uses: [] };
  const users = range(dependents).map((n): Project => ({ name: `app-${n}`, layer: 'app', uses: [library] }));
  const files = { [`${rootOf(library)}/PRD.md`]: planOf(1) };
  const workspace = workspaceOf([library, ...users], { plugins: ['ralph'], daemon: false, files });
  const ralph = join(workspace.root, 'node_modules', '.bin', 'ralph');

  const began = performance.now();
  const player = await startPlayer({
    ...workspace,
    command: (agent) => [
      ralph,
      'run',
      '--project=core',
      '--roles=coder',
      '--max-iterations=1',
      `--agent-command=${agent}`,
    ],
  });
  await player.printed('Baseline of the dependents');
  const whole = performance.now() - began;
  const tasks = workspace.executed().length;
  await player.tell('exit 0');
  return {
    rows: [{ dependents, tasks, 'first call s': player.opening / 1000, 'whole baseline s': whole / 1000 }],
    findings: [{ what: 'first agent call ÷ end of the whole baseline', value: player.opening / whole, most: 0.2 }],
  };
}
