import assert from 'node:assert/strict';
import { test } from 'uvu';
import { Scenario, seeded } from './scenario.js';

/**
 * Kills a run at each of its steps: a git command, the agent, the check or the commit hook. A seed decides
 * between the moments before and after a command, and which recoveries are killed in turn.
 */
export async function testKills(share: { of: number; index: number }): Promise<void> {
  const whole = new Scenario();
  await whole.finish();
  const steps = whole.lines('steps');
  const random = seeded(7);

  const kills = steps.flatMap((step, at) => {
    if (step.startsWith('after') || ONLY_READS.test(step)) return [];
    const late = step.startsWith('before') && steps[at + 1]?.startsWith('after') && random() < 0.5;
    return { at: at + (late ? 2 : 1), again: random() < 0.25 ? 1 + Math.floor(random() * 50) : 0 };
  });
  assert.ok(kills.length > 30, `${kills.length} steps`);

  for (const { at, again } of kills.filter((_, index) => index % share.of === share.index)) {
    test(`a kill at step ${at}, ${steps[at - 1].slice(0, 90)}${again ? `, and at step ${again} of the next run` : ''}`, async () => {
      const scenario = new Scenario();
      assert.equal((await scenario.start(at)).signal, 'SIGKILL');
      if (again) await scenario.start(again);
      await scenario.finish();
    });
  }
}

/** A kill here leaves what a kill at the step before it leaves. */
const ONLY_READS =
  /^before git (--no-optional-locks|config|check-ignore|for-each-ref|rev-parse|ls-files|log|cat-file|merge-base)/;
