import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { which } from '../../packages/runtime/src/process/which.js';
import { repositoryAt } from '../../tools/fixtures/repository.js';
import { systemHas } from '../../tools/test/needs.js';
import { coder, exits, plainFolder, planOf, start, testOnBoth } from './runtimes.js';

testOnBoth('the printed cron command finishes a plan with no environment, from an awkward folder', async (ralph) => {
  const parent = plainFolder();
  const repo = repositoryAt(join(parent.root, "Bo's 100% app"), parent.env);
  mkdirSync(repo.root);
  repo.write({ 'PRD.md': planOf('One') });
  const agent = coder({ write: { 'one.txt': '1' } });
  const options = [
    '--agent-command',
    agent.command,
    '--roles=coder',
    '--verify-cmd=test -f one.txt',
    '--auto-tag=iter-%d',
    '--no-sandbox',
  ];

  const { stdout, stderr } = await exits(0, ralph(repo, ['create-cron', 'every 10 minutes', ...options]));
  const [words, line = '', ...more] = stdout.split('\n');
  assert.deepEqual([words, line.slice(0, 13), more], ['# Ralph: every 10 minutes', '*/10 * * * * ', []]);
  assert.doesNotMatch(line, /[^\\]%/);

  await exits(
    0,
    start({ ...parent, root: '/' }, ['env', '-i', '/bin/sh', '-c', line.slice(13).replaceAll('\\%', '%')]),
  );
  const log = /goes to (.*)\.$/m.exec(stderr)?.[1] ?? '';
  assert.match(repositoryAt('/').read(log), /^<RALPH_DONE>$/m);
  assert.match(repo.git('tag'), /^iter-1$/m);
  assert.equal(repo.git('status', '--porcelain'), '');
});

testOnBoth('create-cron refuses a schedule or an option that would not work, and prints no line', async (ralph) => {
  for (const args of [['every 7 minutes'], ['hourly', '--timeout=soon'], ['hourly', 'missing.md']]) {
    assert.equal((await exits(2, ralph(plainFolder(), ['create-cron', ...args]))).stdout, '');
  }
});

/** Each types a line into the shell's own completion, and prints what that offers. */
const COMPLETERS: Record<string, (line: string) => string[]> = {
  bash: (line) => [
    '--norc',
    '-c',
    `source ./script; COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
     $(complete -p ralph | awk '{ print $(NF - 1) }'); echo "\${COMPREPLY[@]}"`,
  ],
  fish: (line) => ['--no-config', '-c', `source ./script; complete -C '${line}'`],
  // zsh completes only at a terminal. The line that Tab leaves calls a function that prints it.
  zsh: (line) => [
    '-fc',
    `zmodload zsh/zpty; zpty inner zsh -fi
     zpty -w inner 'autoload -U compinit; compinit -uD; source ./script; ralph() { print -r -- $@ > typed; exit }; print RE""ADY'
     zpty -r inner seen '*READY*'; zpty -w inner $'${line}\\t'; zpty -r inner > /dev/null; cat typed`,
  ],
};

for (const [name, complete] of Object.entries(COMPLETERS)) {
  const shell = which(name, process.env) ?? '';
  if (!systemHas(name, shell, 'its completion')) continue;
  testOnBoth(`${name} completes a command, a flag and its value`, async (ralph) => {
    const place = plainFolder();
    place.write({ script: (await exits(0, ralph(place, ['completion', name]))).stdout });
    const offers = {
      'ralph create-c': 'create-cron',
      'ralph run --max-it': '--max-iterations',
      'ralph run --agent cod': 'codex',
    };
    for (const [line, offer] of Object.entries(offers)) {
      const { stdout, stderr } = await start(place, [shell, ...complete(line)]);
      assert.ok(stdout.includes(offer), `${line}: ${stdout}${stderr}`);
    }
  });
}

testOnBoth('completion knows PowerShell, and names the shells for any other', async (ralph) => {
  const { stdout } = await exits(0, ralph(plainFolder(), ['completion', 'powershell']));
  assert.match(stdout, /^Register-ArgumentCompleter[^]*'run --agent' = @\('claude'/);
  assert.match((await exits(2, ralph(plainFolder(), ['completion', 'csh']))).stderr, /bash, zsh, fish, powershell/);
});

test.run();
