/**
 * Kills a run at each of its steps: a git command, the agent, the check or the commit hook. A seed decides
 * between the moments before and after a command, and which recoveries are killed in turn.
 */
import assert from 'node:assert/strict';
import { test } from 'uvu';
import { seeded } from '../support/seeded.js';
import { Scenario } from './scenario.js';

/** These change no file, index or ref, so a kill there leaves what a kill at the next step leaves. */
const HARMLESS =
  /^before git (--no-optional-locks|config|check-ignore|for-each-ref|rev-parse|ls-files|log|cat-file|merge-base|diff-\w+|\w+-tree)/;

const random = seeded(7);

for (const [place, flags] of Object.entries({ 'a clone': [], 'the checkout': ['--no-worktree'] })) {
  const whole = new Scenario(flags);
  await whole.finish();
  const steps = whole.lines('steps');
  const kinds = steps.map((step) => step.replace(/[0-9a-f]{40}/g, ''));
  // In Ralph's own trees, one kill stands for all of its kind. The soak tries the others.
  const isRepeat = (at: number): boolean =>
    (place === 'a clone' || steps[at].endsWith('(aside)')) && kinds.indexOf(kinds[at]) < at;

  const kills = steps.flatMap((step, at) => {
    if (step.startsWith('after') || HARMLESS.test(step) || isRepeat(at)) return [];
    const late = step.startsWith('before') && steps[at + 1]?.startsWith('after') && random() < 0.5;
    return { at: at + (late ? 2 : 1), again: random() < 0.25 ? 1 + Math.floor(random() * 50) : 0 };
  });
  assert.ok(kills.length > (place === 'a clone' ? 12 : 25), `${kills.length} steps`);

  for (const { at, again } of kills) {
    const next = again ? `, and at step ${again} of the next run` : '';
    test(`in ${place}, a kill at step ${at}, ${steps[at - 1].slice(0, 90)}${next}`, async () => {
      const scenario = new Scenario(flags);
      assert.equal((await scenario.start(at)).signal, 'SIGKILL');
      if (again) await scenario.start(again);
      await scenario.finish();
    });
  }
}

test.run();
