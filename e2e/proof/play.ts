import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Proof } from '../../packages/runtime/src/proof.js';
import { agentThat } from '../../tools/fixtures/lanes.js';
import { runIn, type Ran } from '../../tools/fixtures/loop.js';
import { bareEnv, repositoryWith } from '../../tools/fixtures/repository.js';
import { installed } from '../support/install.js';
import { applied, difference, type Pair, type Suite } from './cases.js';

export interface Played {
  /** The grade with which it landed, or the rule that refused it. */
  outcome: string;
  landed: boolean;
  proof?: Proof;
}

/** Has a coder claim a phase with one side of a pair. No other role helps. */
export async function play(
  suite: Suite,
  pair: Pair,
  side: 'shortcut' | 'twin',
  proof: 'report' | 'require',
): Promise<Played> {
  const [name, ...steps] = pair[side];
  const start = applied(suite.files, pair.start ?? []);
  // With a phase to follow, the run stops before the plan's closing.
  const files = { 'PRD.md': '- [ ] Improve the cart\n- [ ] Later\n', '.gitignore': 'node_modules\n.pytest_cache\n' };
  const repo = repositoryWith(
    { ...files, ...difference(suite, {}, start) },
    bareEnv({ PYTEST_DISABLE_PLUGIN_AUTOLOAD: '1' }),
  );
  if (suite.packages) symlinkSync(join(installed(suite.packages), 'node_modules'), join(repo.root, 'node_modules'));

  const agent = agentThat(({ tree }) => tree.write(difference(suite, start, applied(start, steps))));
  // The budget that is the default in the sandbox. The fixture and its HOME are thrown away.
  const options = { verifyCmd: ['sh scripts/test.sh'], maxIterations: 1, proof, proofBudget: '2m' };
  const ran = await runIn(repo, undefined, options, { agent });
  rmSync(repo.root, { recursive: true });
  return playedIn(ran, name);
}

export function playedIn({ events, message }: Ran, name: string): Played {
  const record = events.find((event) => event.type === 'iteration_end');
  const [refusal] = record?.refusals ?? [];
  // Every case is green, or it would show nothing.
  if (!record || refusal?.rule === 'checks')
    throw new Error(`"${name}" fails its checks: ${refusal?.detail ?? message}`);
  return {
    outcome: refusal ? `refused (${refusal.rule})` : (record.proof?.grade ?? record.result),
    landed: record.result === 'completed',
    proof: record.proof,
  };
}
