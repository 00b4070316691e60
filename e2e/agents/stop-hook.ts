import assert from 'node:assert/strict';
import { execa } from 'execa';
import { test } from 'uvu';
import { CHECK } from '../../tools/fixtures/loop.js';
import { repositoryWith } from '../../tools/fixtures/repository.js';
import type { ProgramName } from '../support/programs.js';
import { ralphProgram } from '../support/ralph.js';
import { realAgent } from '../support/real-agent.js';

/** `file` is where the program finds a project's hooks, and `args` start a chat of one turn. */
export function testStopHook({ program, file, args }: { program: ProgramName; file: string; args: string[] }): void {
  test('in a chat, the stop hook holds it with the refusal, and releases it after the fix', async () => {
    const command = `"${process.execPath}" "${ralphProgram()}" check --hook --verify-cmd='${CHECK}'`;
    const repo = repositoryWith({ [file]: { hooks: { Stop: [{ hooks: [{ type: 'command', command }] }] } } });
    const agent = await realAgent(program, (prompt) =>
      prompt.includes('BROKEN: badly')
        ? [{}, { run: 'mv broken fine' }, { text: 'Fixed.' }]
        : [{ run: 'echo badly > broken' }, { text: 'Done.' }],
    );
    const env = { ...repo.env, ...agent.env };
    const { stdout } = await execa(program, args, { cwd: repo.root, env, extendEnv: false, input: 'Work' });
    assert.deepEqual([stdout, repo.git('status', '--porcelain')], ['Fixed.', '?? fine']);
    assert.equal(JSON.parse(repo.read('.git/ralph/trees/main/holds.json')).count, 0);
  });
}
