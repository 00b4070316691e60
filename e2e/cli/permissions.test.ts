import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import { COMMANDS } from '../../packages/cli/src/commands.js';
import { ralphProgram } from '../support/ralph.js';
import { until } from '../support/until.js';
import { coder, DENO, exits, gate, plainFolder, start } from './runtimes.js';

/** The table in the docs, as command to flags. */
const GRANTS = new Map(
  readFileSync(new URL('../../docs/deno.md', import.meta.url), 'utf8')
    .split('\n')
    .flatMap((line) => {
      const [, commands = '', flags = ''] = /^\| (`[a-z].*?) \| (none|`-.*?`) /.exec(line) ?? [];
      return (commands.match(/[a-z-]+/g) ?? []).map((name) => [name, flags.match(/-[^\s`]+/g) ?? []] as const);
    }),
);

test('every command works on Deno with the permissions that the docs give it', async () => {
  const place = plainFolder();
  const untried = new Set(Object.keys(COMMANDS));
  const ralph = (name: string, ...args: string[]) => {
    untried.delete(name);
    const grants = GRANTS.get(name) ?? assert.fail(`docs/deno.md lacks ${name}`);
    return start(place, [DENO, 'run', '--no-prompt', ...grants, ralphProgram(), name, ...args]);
  };
  const succeeds = async (name: string, ...args: string[]) => (await exits(0, ralph(name, ...args))).stdout;

  await succeeds('version');
  await succeeds('completion', 'bash');
  await succeeds('init', '- [ ] One\\n- [ ] Two');
  await succeeds('create-cron', 'hourly');
  await succeeds('doctor', '--agent-command=true');

  const hold = gate();
  const agent = coder({ write: { a: '1' } }, { write: { a: '2' }, run: hold.run });
  const running = ralph('run', ...agent.flags, '--verify-cmd=true', '--checkpoint-file=saved.json');
  await hold.reached(running);
  assert.match(await succeeds('status'), /: running\n {2}1 of 2/);
  await succeeds('note', 'Hello');
  await succeeds('pause');
  assert.match(await succeeds('resume'), /goes on/);
  assert.match(await succeeds('cancel'), /has stopped/);
  await exits(2, running);
  await until(() => !hold.isHeld());

  await succeeds('guard');
  await succeeds('check', '--verify-cmd=true');
  const watching = ralph('watch');
  const [printed] = await Promise.race([once(watching.stdout, 'data'), watching.then(({ all }) => [all])]);
  const address = /http:\S+/.exec(String(printed))?.[0] ?? assert.fail(String(printed));
  assert.equal((await fetch(address)).status, 200);
  watching.kill();
  await watching;
  await succeeds('plan', 'A shop', '--plan=next.md', '--agent-command=true', '--dry-run');
  await succeeds('log', '1');
  await succeeds('attempts');
  await succeeds('report');
  assert.match(await succeeds('ci', 'plans'), /^plans=.*PRD\.md/);
  await succeeds('reset', '--force', '--checkpoint-file=saved.json');
  // These need Nx, a closed plan or GitHub. Each must get as far as saying so.
  for (const [name, ...args] of [['campaign', 'Do it'], ['finish'], ['import', '1'], ['feedback']]) {
    const { stderr } = await ralph(name, ...args);
    assert.match(String(stderr), /\bNx\b|closed|GitHub/);
    assert.doesNotMatch(String(stderr), /--allow-/);
  }
  assert.deepEqual([...untried], []);
});

test('a missing permission is named, with no stack trace', async () => {
  const { stderr } = await exits(1, start(plainFolder(), [DENO, 'run', '--no-prompt', '-ER', ralphProgram(), 'init']));
  assert.match(stderr, /--allow-write[^]*Grant Deno that permission/);
});

test.run();
