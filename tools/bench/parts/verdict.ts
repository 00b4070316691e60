import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installed, linkModules } from '../../../e2e/support/install.js';
import { ralphProgram } from '../../../e2e/support/ralph.js';
import type { IterationRecord } from '../../../packages/runtime/src/events.js';
import { bareEnv, repositoryWith, type Repository } from '../../fixtures/repository.js';
import { IDENTITY } from '../rig/contenders.js';
import { median, range, timed, type Measured } from '../rig/figures.js';
import { startPlayer, type Player } from '../rig/player.js';
import { DIALECTS, featureOf, shopOf } from '../rig/shop.js';

const STRYKER = '9.6.1';

export interface Trial {
  runner: 'vitest' | 'jest';
  version: string;
  claims: number;
}

/** Claims of a tested function under the default options, in turn with the project's suite and with Stryker on its lines. */
export async function measureVerdict(trial: Trial): Promise<Measured> {
  const [own, peer] = [projectOf(trial), projectOf(trial)];
  const npmTest = (): unknown => execFileSync('npm', ['test'], { cwd: peer.root, env: peer.env, stdio: 'pipe' });
  // Both contenders start with the runner's cache filled: Ralph by its baseline.
  npmTest();
  let roleFile = '';
  const player = await startPlayer({
    root: own.root,
    env: { ...own.env, RALPH_SANDBOX: 'true' },
    command(agent) {
      roleFile = join(dirname(agent), 'role');
      const flags = [`--max-phases=${trial.claims}`, `--agent-command=${agent}`, `--sandbox-write=${dirname(agent)}`];
      return [process.execPath, ralphProgram(), 'run', ...flags];
    },
  });

  const times = [];
  for (const n of range(trial.claims)) {
    const { files, lines } = featureOf(n, DIALECTS[trial.runner]);
    peer.write(files);
    const suite = await timed(npmTest);
    const stryker = await runStryker(peer, trial, lines);
    player.write(files);
    times.push({ suite, stryker, verdict: await untilReview(player, roleFile) });
    await player.tell('echo "<verdict>approve</verdict>"; exit 0');
  }
  player.expectEnd();

  const records = own.read('.ralph/iterations.jsonl').trim().split('\n');
  const judged = records.map((line) => JSON.parse(line) as IterationRecord).filter(({ proof }) => proof);
  const rows = times.map(({ suite, stryker, verdict }, n) => {
    const { proof, times: { mutants: ms = NaN, experiments = NaN } = {}, checksMs = NaN } = judged[n] ?? {};
    if (proof?.grade !== 'proven' || !proof.mutants) throw new Error(`A claim was not proven: ${proof?.reason}`);
    return {
      'suite s': suite / 1000,
      'verdict s': verdict / 1000,
      'checks s': checksMs / 1000,
      'experiments s': experiments / 1000,
      'mutants s': ms / 1000,
      mutants: proof.mutants.tried,
      survived: proof.mutants.survived,
      'Stryker s': stryker.ms / 1000,
      'its mutants': stryker.tried,
      'its survivors': stryker.survived,
    };
  });
  const pace = rows.map((row) => row['mutants s'] / row.mutants / (row['Stryker s'] / row['its mutants']));
  const cost = rows.map((row) => row['verdict s'] / row['suite s']);
  return {
    rows,
    findings: [
      { what: "The time for a mutant against Stryker's", value: median(pace), most: 1 },
      { what: 'From a claim to its review, against the suite', value: median(cost), most: 1.6 },
    ],
  };
}

function projectOf({ runner, version, claims }: Trial): Repository {
  const phases = range(claims + 1).map((n) => `- [ ] Charge shipping for orders${n}\n  - Express costs double\n`);
  const manifest =
    runner === 'vitest' ? { type: 'module', scripts: { test: 'vitest run' } } : { scripts: { test: 'jest' } };
  const repository = repositoryWith(
    {
      ...shopOf(DIALECTS[runner]),
      ...(runner === 'vitest' && { 'vitest.config.js': 'export default { test: { globals: true } };\n' }),
      'package.json': { name: 'shop', ...manifest },
      '.gitignore': 'node_modules\n',
      'PRD.md': `# Shipping\n\n${phases.join('')}`,
    },
    bareEnv({ ...IDENTITY, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` }),
  );
  const stryker = { '@stryker-mutator/core': STRYKER, [`@stryker-mutator/${runner}-runner`]: STRYKER };
  linkModules(installed({ [runner]: version, ...stryker }), repository.root);
  return repository;
}

/** With its default settings, from its start to its end. */
async function runStryker(
  { root, env }: Repository,
  { runner }: Trial,
  lines: string,
): Promise<{ ms: number; tried: number; survived: number }> {
  const args = ['run', `--testRunner=${runner}`, `--mutate=${lines}`, '--reporters=json'];
  const ms = await timed(() => execFileSync(join(root, 'node_modules/.bin/stryker'), args, { cwd: root, env }));
  const report = JSON.parse(readFileSync(join(root, 'reports/mutation/mutation.json'), 'utf8'));
  const mutants = Object.values<{ mutants: { status: string }[] }>(report.files).flatMap((file) => file.mutants);
  return { ms, tried: mutants.length, survived: mutants.filter(({ status }) => status !== 'Killed').length };
}

/** The coder claims, and any role before the reviewer ends at once and changes nothing. */
async function untilReview(player: Player, roleFile: string): Promise<number> {
  await player.tell(`printf '<tests>\\n1: doubles for express\\n</tests>\\n'`);
  let ms = await player.claim();
  for (;;) {
    await player.tell(`printf %s "$RALPH_ROLE" > ${roleFile}`);
    const role = readFileSync(roleFile, 'utf8');
    if (role === 'reviewer') return ms;
    if (role === 'coder') throw new Error('A claim did not reach its review.');
    ms += await player.claim();
  }
}
