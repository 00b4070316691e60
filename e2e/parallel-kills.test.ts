import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import { CLAIM } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { agentThat } from '../tools/fixtures/lanes.js';
import { plannedRepository, runIn } from '../tools/fixtures/loop.js';
import { ralph } from './support/ralph.js';

/** `KILL_EVERYWHERE=1` tries every instant, and not only those around the fast-forward and a seeded few. */
const EVERYWHERE = Boolean(process.env.KILL_EVERYWHERE);
const CHECK = '[ ! -e a ] || [ "$(cat a) $(cat shared)" = "precious agent" ]';

/** From the agent's end on, it notes the instants before and after each call, and kills its caller at the chosen one. */
const GIT = `#!/bin/sh
PATH=\${PATH#*:}
instant() {
  [ -e "$LOG" ] || return 0
  echo "$*" | tr '\\n' ' ' >> "$LOG"; echo >> "$LOG"
  # Two calls at once may both count past the chosen instant.
  [ "$KILL_AT" != 0 ] && [ "$(wc -l < "$LOG")" -ge "$KILL_AT" ] || return 0
  # As a merge that has written one file, and emptied the next.
  case "$*" in before*--ff-only*) [ -e a ] || { echo precious > a; : > shared; : > .git/index.lock; };; esac
  kill -9 $PPID; exit 1
}
instant before "$@"; git "$@"; code=$?; instant after "$@"; exit $code
`;

/** The user commits while the agent works, so that the landing has to move, verify again and fast-forward. */
const AGENT = `echo precious > a; echo agent > shared
(cd "$CHECKOUT"; echo 1 > theirs; git add theirs; git -c user.name=u -c user.email=u@example.invalid commit -qm meanwhile theirs) >&2
: > "$LOG"; echo "${CLAIM}"`;

async function killedAt(instant: number) {
  const repo = plannedRepository(['One'], { shared: 'base\n', mine: 'base\n', '.gitignore': 'node_modules\n' });
  repo.write({ mine: 'uncommitted\n', 'node_modules/a/index.js': '' });
  const bin = folderWith({ git: GIT });
  const log = join(bin, 'log');
  const env = { PATH: `${bin}:${repo.env.PATH}`, LOG: log, KILL_AT: String(instant), CHECKOUT: repo.root };
  const flags = ['--roles=coder', `--agent-command=${AGENT}`, `--verify-cmd=${CHECK}`];
  const { signal, all } = await ralph(repo, ['run', ...flags], { env });
  return { repo, signal, all: String(all), instants: readFileSync(log, 'utf8').trim().split('\n') };
}

test('a kill at any instant of a landing loses nothing and lands nothing twice', async () => {
  const { instants, all } = await killedAt(0);
  assert.match(all, /<RALPH_DONE>/);
  const numbers = instants.map((_, index) => index + 1);
  const first = (pattern: RegExp) => instants.findIndex((line) => pattern.test(line)) + 1;
  const delicate = [/^before.*merge-recursive/, /^before.*checkout-index/, /^before.*--ff-only/, /^after.*--ff-only/];
  const seeded = fc.sample(fc.noBias(fc.constantFrom(...numbers)), { seed: 8, numRuns: 3 });

  for (const instant of EVERYWHERE ? numbers : [...delicate.map(first), ...seeded]) {
    const { repo, signal, instants: reached } = await killedAt(instant);
    const where = `killed at ${instant}: ${reached.at(-1)}`;
    assert.equal(signal, 'SIGKILL', where);

    // This agent writes nothing, so the work can only be that of the killed run.
    const idle = agentThat(() => undefined);
    const { outcome, message } = await runIn(repo, undefined, { verifyCmd: [CHECK] }, { agent: idle });
    const lanes = join(repo.root, '.git/ralph/plans', readdirSync(join(repo.root, '.git/ralph/plans'))[0], 'lanes');
    assert.deepEqual(
      {
        outcome,
        files: ['a', 'shared', 'theirs', 'mine'].map((path) => repo.has(path) && repo.read(path).trim()),
        history: repo.subjects().flatMap((subject) => /meanwhile|completed|closed/.exec(subject)?.[0] ?? []),
        logged: repo.read('ralph_log.md').match(/\[✓\]|Plan closed/g),
        status: repo.git('status', '--porcelain'),
        left: existsSync(lanes) ? readdirSync(lanes) : [],
      },
      {
        outcome: 'done',
        files: ['precious', 'agent', '1', 'uncommitted'],
        history: ['meanwhile', 'completed', 'closed'],
        logged: ['[✓]', 'Plan closed'],
        status: 'M mine',
        left: [],
      },
      `${where}\n${message}\n${repo.subjects().join('\n')}\n${repo.git('status', '--porcelain')}`,
    );
    rmSync(repo.root, { recursive: true });
  }
});

test.run();
