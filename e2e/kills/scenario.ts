import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { system } from '../../packages/runtime/src/system/current.js';
import { CLAIM } from '../../tools/fixtures/agent.js';
import { folderWith, writeFiles } from '../../tools/fixtures/folder.js';
import { attemptsIn, planOf } from '../../tools/fixtures/loop.js';
import { bareEnv, repositoryWith, type Repository } from '../../tools/fixtures/repository.js';
import { ralph } from '../support/ralph.js';

const PHASES = ['One', 'Two'];
const realGit = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();

/**
 * Every step counts itself, and the first to reach `KILL_AT` kills Ralph: two steps at once may both count past it.
 * Built-ins keep that quick.
 */
const STEP = `step() {
  echo "$1" >> "$STAGE/steps"
  printf . >> "$STAGE/dots"
  read -r dots < "$STAGE/dots"
  [ "$KILL_AT" != 0 ] && [ \${#dots} -ge "$KILL_AT" ] && mkdir "$STAGE/killed$START" 2> /dev/null || return 0
  read -r pid < "$STAGE/pid"; kill -9 "$pid"
}`;
const script = (body: string): string => `#!/bin/sh\n${STEP}\n${body}`;

const GIT = `
case $GIT_WORK_TREE in */check/* | */ralph-index-*) place=' (aside)' ;; esac
step "before git $*$place"
'${realGit}' "$@"
code=$?
step "after git $*$place"
exit $code
`;

export const KILLING_GIT = script(GIT);

/** It ticks the whole plan, commits, leaves a process behind, and fails its first attempt at phase two. */
const AGENT = `
cat > /dev/null
step agent
setsid sh -c 'sleep 600 & echo $$ >> "$0/strays"; : > "$0/up$$"; wait' "$STAGE" > /dev/null 2>&1 &
while [ ! -e "$STAGE/up$!" ] && kill -0 $!; do :; done
mkdir -p work && echo $$ > work/$$ && echo work/$$ >> "$STAGE/written"
echo done > "$RALPH_PHASE_TITLE.txt"
sed 's/\\[ \\]/[x]/' PRD.md > "$STAGE/ticked" && cat "$STAGE/ticked" > PRD.md
rm -f broken
if [ "$RALPH_PHASE_TITLE" = Two ] && mkdir "$STAGE/failed-once" 2> /dev/null; then
  touch broken
  '${realGit}' add -A && '${realGit}' -c user.name=agent -c user.email=agent@example.invalid commit -qnm "by the agent"
fi
step "agent, with its work written"
echo "${CLAIM}"
`;

/** A two-phase plan whose runs can be killed at any step. */
export class Scenario {
  readonly stage = folderWith({
    'bin/check': script('step check; test ! -e broken'),
    'bin/git': KILLING_GIT,
    'bin/agent': script(AGENT),
  });
  readonly repo: Repository = repositoryWith({ 'README.md': 'A shop.\n' }, bareEnv());
  readonly #flags: string[];
  #starts = 0;

  constructor(flags: string[]) {
    this.#flags = flags;
    this.repo.write({ 'PRD.md': planOf(...PHASES), '.git/hooks/pre-commit': script('step "commit hook"') });
  }

  start(killAt = 0) {
    const { stage, repo } = this;
    writeFiles(stage, { steps: '', dots: '' });
    const PATH = `${join(stage, 'bin')}${delimiter}${repo.env.PATH}`;
    const env = { STAGE: stage, KILL_AT: String(killAt), START: String(++this.#starts), PATH };
    const args = ['run', '--roles=coder', '--agent-command=agent', '--verify-cmd=check', ...this.#flags];
    const running = ralph(repo, args, { env });
    writeFiles(stage, { pid: String(running.pid) });
    return running;
  }

  lines(name: string): string[] {
    const path = join(this.stage, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  }

  /** Runs to the end, and asserts that the kills before it left no trace but parked work. */
  async finish(): Promise<void> {
    const { repo } = this;
    const { exitCode, all } = await this.start();
    assert.equal(exitCode, 0, String(all));
    assert.match(String(all), /<RALPH_DONE>/);
    assert.equal(repo.git('status', '--porcelain'), '');
    assert.deepEqual(readdirSync(repo.root).sort(), FILES.filter(repo.has), 'no torn or stray file');

    const completed = repo.subjects().flatMap((subject) => /completed phase \d - (.*)/.exec(subject)?.[1] ?? []);
    assert.deepEqual(completed, PHASES, 'each phase is completed once');
    for (const commit of repo.git('rev-list', 'HEAD').split('\n').slice(0, -1)) {
      const files = repo.git('ls-tree', '--name-only', commit).split('\n');
      const ticked = [...repo.git('show', `${commit}:PRD.md`).matchAll(/\[x\] (\w+)/g)].map(
        ([, title]) => `${title}.txt`,
      );
      assert.deepEqual(
        files.filter((file) => /^(One|Two|broken)/.test(file)),
        ticked,
        `${commit} ticks what it holds`,
      );
    }
    const iterations = repo.read('ralph_log.md').match(/^## Iteration \d+/gm) ?? [];
    assert.deepEqual(iterations, [...new Set(iterations)]);
    assert.deepEqual(JSON.parse(repo.read('progress.json')).completed_phases, ['phase_1', 'phase_2']);

    const kept = ['HEAD', ...attemptsIn(repo)].flatMap((ref) =>
      repo.git('ls-tree', '-r', '--name-only', ref).split('\n'),
    );
    assert.deepEqual(
      this.lines('written').filter((file) => !kept.includes(file)),
      [],
      'no work is lost',
    );
    // The system soon gives an id to another process, so a stray is also known by the stage in its command.
    const strays = this.lines('strays').map(Number);
    const processes = await system.listProcesses('STAGE');
    assert.ok(processes);
    const left = processes.filter(({ pid, command }) => strays.includes(pid) && command().includes(this.stage));
    assert.deepEqual(left, [], 'no process is left');
  }
}

const FILES =
  '.git .ralph One.txt PRD.md README.md Two.txt failure.json progress.json progress.txt ralph_log.md work'.split(' ');
