import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { test } from 'uvu';
import { parse } from 'yaml';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { folderWith } from '../../tools/fixtures/folder.js';
import { originOf } from '../../tools/fixtures/remote.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import { ralphProgram } from '../support/ralph.js';
import { releases, STORED } from './archive.js';

const CALL = 'npm exec --no -- ralph';

for (const release of releases()) {
  test(`${release}: the steps of its workflow list a plan, push a phase, sum it up and ask for another run`, async () => {
    const { jobs } = parse(readFileSync(join(STORED, release, 'workflow.yml'), 'utf8'));
    const origin = originOf(repositoryWith({ 'PRD.md': '# Shop\n\n- [ ] Cart\n- [ ] Pay\n' }));
    const bin = folderWith({ ralph: `#!/bin/sh\nexec node '${ralphProgram()}' "$@"\n` });

    /** Runs those of a job's steps that call Ralph, in a new clone, and returns a reader of the runner's files. */
    async function runJob(name: string, variables: Record<string, string> = {}) {
      const [clone, runner] = [origin.clone(), folderWith()];
      const env = {
        ...clone.env,
        PATH: `${bin}${delimiter}${clone.env.PATH}`,
        RUNNER_TEMP: runner,
        GITHUB_OUTPUT: join(runner, 'output'),
        GITHUB_STEP_SUMMARY: join(runner, 'summary'),
        ...variables,
      };
      for (const { run } of jobs[name].steps as { run?: string }[]) {
        if (!run?.includes(CALL)) continue;
        await execa('bash', ['-ec', run.replaceAll(CALL, 'ralph')], { cwd: clone.root, env, extendEnv: false });
      }
      return (file: string) => (existsSync(join(runner, file)) ? readFileSync(join(runner, file), 'utf8') : '');
    }

    const plans = /^plans=(.*)/m.exec((await runJob('plans'))('output'))?.[1] ?? '';
    const [loop] = JSON.parse(plans);
    assert.equal(loop.plan, 'PRD.md');
    assert.match(loop.id, /^[\w-]+$/);

    const work = await runJob('work', {
      LOOP_PLAN: loop.plan,
      LOOP_PROJECT: loop.project ?? '',
      AGENT_COMMAND: scriptedAgent([{ write: { 'cart.txt': 'cart\n' } }]).command,
      RALPH_VERIFY_CMD: 'test -e cart.txt',
    });
    assert.match(origin.git('show', 'main:PRD.md'), /\[x\] Cart\n- \[ \] Pay/);
    assert.match(work('summary'), /Cart/);
    assert.match(work('ralph-report.html'), /Cart/);
    assert.match((await runJob('progress', { PREVIOUS: plans }))('output'), /^again=true$/m);
  });
}

test.run();
