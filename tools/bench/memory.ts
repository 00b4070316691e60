/** Ralph's peak memory while an agent prints 500 MB, in lines and as one line. Linux only: it reads /proc. */
import { join } from 'node:path';
import { execa } from 'execa';
import { plannedRepository } from '../fixtures/loop.js';
import { PROJECT_ROOT } from '../pack.js';

const LIMIT_MB = 200;
const OUTPUTS = { 'in lines': 'yes "a line of an agent that talks a lot"', 'as one line': 'yes x | tr -d "\\n"' };

await execa('npm', ['run', 'prepare'], { cwd: PROJECT_ROOT });
for (const [name, source] of Object.entries(OUTPUTS)) {
  const repo = plannedRepository(['One']);
  const agent = `${source} | head -c 500000000; touch a; echo; echo "<promise>I'm special!</promise>"`;
  const flags = [
    '--roles=coder',
    `--agent-command=${agent}`,
    '--verify-cmd=true',
    '--on-complete=cat /proc/$PPID/status > .git/status',
  ];
  const place = { cwd: repo.root, env: repo.env, extendEnv: false, stdout: 'ignore' } as const;
  await execa(process.execPath, [join(PROJECT_ROOT, 'dist', 'ralph.js'), 'run', ...flags], place);
  const peak = Number(/VmHWM:\s*(\d+)/.exec(repo.read('.git/status'))?.[1]) / 1024;
  console.log(`500 MB ${name}: peak ${peak.toFixed(0)} MB, limit ${LIMIT_MB} MB`);
  if (!(peak < LIMIT_MB)) process.exitCode = 1;
}
