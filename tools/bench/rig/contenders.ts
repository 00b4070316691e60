import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installed } from '../../../e2e/support/install.js';
import { ralphProgram } from '../../../e2e/support/ralph.js';
import type { Files } from '../../fixtures/folder.js';
import { bareEnv, repositoryWith, type Repository } from '../../fixtures/repository.js';
import { range } from './figures.js';
import { startPlayer, type Player } from './player.js';

export const PLAIN_LOOP = fileURLToPath(new URL('plain-loop.js', import.meta.url));
const PEER_VERSIONS = { 'ralph-tui': '0.11.0', bun: '1.5.0' };

export const IDENTITY = {
  GIT_AUTHOR_NAME: 'bench',
  GIT_AUTHOR_EMAIL: 'bench@example.invalid',
  GIT_COMMITTER_NAME: 'bench',
  GIT_COMMITTER_EMAIL: 'bench@example.invalid',
};

/** A loop with no checks, in a repository of its own. */
export interface Contender extends Player {
  /** Has the agent change one file and claim. Returns the time until the next agent starts. */
  iterate(): Promise<number>;
}

export function planOf(phases: number): string {
  const lines = range(phases).map((n) => `- [ ] Rework part ${n + 1}\n  - Part ${n + 1} gives the new result\n`);
  return `# Rework\n\n${lines.join('')}`;
}

export async function startRalph(phases: number, files: Files = {}, checks = '--no-verify'): Promise<Contender> {
  const repository = packed({ ...files, 'PRD.md': planOf(phases) });
  const flags = ['--roles=coder', checks, `--max-iterations=${phases}`];
  const program = ralphProgram();
  const command = (agent: string): string[] => [process.execPath, program, 'run', `--agent-command=${agent}`, ...flags];
  return contender(repository, phases, await startPlayer({ ...repository, command }));
}

/** Starts the agent, then `git add -A` and `git commit`. */
export async function startBareLoop(phases: number, files: Files = {}): Promise<Contender> {
  const repository = packed(files);
  const command = (agent: string): string[] => [process.execPath, PLAIN_LOOP, agent, String(phases)];
  return contender(repository, phases, await startPlayer({ ...repository, command }));
}

/** Headless, ralph-tui asks nothing of the network. The variables silence Bun's crash reports. */
export async function startRalphTui(phases: number, files: Files = {}): Promise<Contender> {
  const modules = join(installed(PEER_VERSIONS), 'node_modules');
  const userStories = range(phases).map((n) => ({
    id: `US-${n + 1}`,
    title: `Rework part ${n + 1}`,
    acceptanceCriteria: [`Part ${n + 1} gives the new result`],
    passes: false,
  }));
  const repository = packed({ ...files, 'prd.json': { name: 'Rework', userStories }, '.gitignore': '.ralph-tui\n' });
  const player = await startPlayer({
    root: repository.root,
    env: { ...repository.env, DO_NOT_TRACK: '1', BUN_ENABLE_CRASH_REPORTING: '0' },
    claim: '<promise>COMPLETE</promise>',
    command(agent) {
      const config = `configVersion = "2.1"\nagent = "claude"\ncommand = "${agent}"\nautoCommit = true\n`;
      repository.write({ '.ralph-tui/config.toml': config });
      const flags = ['--prd', 'prd.json', '--iterations', String(phases), '--delay', '0'];
      const quiet = ['--headless', '--no-setup', '--no-notify'];
      return [join(modules, '.bin', 'bun'), join(modules, 'ralph-tui', 'dist', 'cli.js'), 'run', ...flags, ...quiet];
    },
  });
  return contender(repository, phases, player);
}

/** As after a clone. Loose objects would set off git's housekeeping in the middle of a measurement. */
function packed(files: Files): Repository {
  const repository = repositoryWith({}, bareEnv(IDENTITY));
  repository.write({ ...files, 'src/part.js': 'export const part = 0;\n' });
  repository.git('-c', 'core.bigFileThreshold=1', 'add', '-A');
  repository.git('-c', 'gc.auto=0', 'commit', '-qm', 'Add the files');
  repository.git('gc', '-q');
  return repository;
}

function contender(repository: Repository, phases: number, player: Player): Contender {
  let part = 0;
  return {
    ...player,
    iterate() {
      player.write({ 'src/part.js': `export const part = ${++part};\n` });
      return player.claim();
    },
    expectEnd() {
      player.expectEnd();
      const commits = Number(repository.git('rev-list', '--count', 'HEAD', '--', 'src/part.js')) - 1;
      if (commits !== phases) throw new Error(`A loop committed ${commits} of ${phases} changes.`);
    },
  };
}
