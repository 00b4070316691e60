/** The runs that are recorded for each release. */
import { APPROVE, CLAIM, REJECT, type Script, type Step } from '../../tools/fixtures/agent.js';
import type { Files } from '../../tools/fixtures/folder.js';

export interface Scene {
  /** Without a plan, `args` holds a prompt. */
  plan?: string;
  /** The user's files, beside the plan and a README. */
  committed?: Files;
  uncommitted?: Files;
  /** Those of `ralph run`. Without them there is no run. */
  args?: string[];
  /** In place of `CHECK`. */
  check?: string;
  /** A command that follows the run. */
  next?: string[];
  /** Kills the last command at the first git call that has these arguments. */
  killsAtGit?: { when: 'before' | 'after'; args: string };
  script: Script;
  /** The agent stands in for Claude Code, since a command reports no cost. */
  priced?: boolean;
  /** How the last command ends: its exit code, or a kill. */
  ends: number | 'SIGKILL';
}

export const CHECK = '--verify-cmd=if [ -e broken ]; then echo said-check; exit 1; fi';
export const PROMPT = 'Translate the shop into French.';
export const CARRIED = 'The menu is translated, and the footer is left.';
export const CHECKPOINT = 'checkpoint.json';

export const NO_MODEL = { ANTHROPIC_API_KEY: 'invented-model-key', ANTHROPIC_BASE_URL: 'http://127.0.0.1:9' };
export const KILL = 'kill -9 "$(cat "$PID_FILE")"';
export const ENV_FILE = 'SHOP_KEY=invented-shop-key\n';
export const HOOK = '#!/bin/sh\nexit 0\n';
export const MY_NOTES = 'My notes.\n';
export const MY_EDIT = 'A shop, and my edit.\n';

/** A change with a test that needs it, so that the proof gate runs the new test on the old source. */
const OLD_PRICE = { 'price.txt': 'old\n', 'tests/expected.txt': 'old\n' };
export const NEW_PRICE = { 'price.txt': 'new\n', 'tax.txt': 'new\n', 'tests/expected.txt': 'new\n' };
const COMPARE = 'cmp -s price.txt tests/expected.txt';
export const PRICE_CHECK = `--verify-cmd=${COMPARE}`;
const KILLING_CHECK = `--verify-cmd=if grep -q old price.txt && grep -q new tests/expected.txt; then ${KILL}; fi; ${COMPARE}`;

/** The agent of the next run. It leaves alone what it inherits, but for the file that fails the check. */
export const AGENT = `cat > /dev/null
case $RALPH_ROLE in
  coder) rm -f broken; echo done > "$RALPH_PHASE_ID.done"; echo "${CLAIM}" ;;
  *) echo '${APPROVE}' ;;
esac`;

const AWKWARD = `Added the café's cart | with a pipe, <b>HTML</b> & \`code\`.

## Iteration 99

- [ ] an open box
- **Result:** not a field

\`\`\`js
const fence = '</script>';
\`\`\`

---
> A quotation, 日本語, and a last line.`;

const planOf = (...titles: string[]): string => `# Shop\n\n${titles.map((title) => `- [ ] ${title}\n`).join('')}`;

const claims = (name: string, write: Step['write'] = {}, summary = `Wrote the ${name}.`): Step => ({
  write: { [`${name}.txt`]: `${name}\n`, ...write },
  say: `said-${name}\n<summary>${summary}</summary>\n<lesson>Keep the ${name} in its own file.</lesson>\n${CLAIM}`,
});
const breaks = (name: string): Step => claims(name, { broken: `${name}\n` });

/** The agent ticks its phase, and kills the run that the recorder started. */
const kills: Step = {
  write: { 'unsaved.txt': 'unsaved\n' },
  run: `sed 's/\\[ \\] Pay/[x] Pay/' PRD.md > ticked && mv ticked PRD.md && sleep 1 && ${KILL}`,
};

const killed = (...args: string[]): Scene => ({
  plan: planOf('Cart', 'Pay', 'Ship'),
  args: ['--roles=coder', ...args],
  script: { coder: [claims('cart'), breaks('draft'), kills] },
  priced: true,
  ends: 'SIGKILL',
});

/** The agent does something in the second phase, and then kills the run. */
const killedAfter = (deed: string, files: Pick<Scene, 'committed' | 'uncommitted'> = {}): Scene => ({
  ...killed(),
  ...files,
  script: { coder: [claims('cart'), { ...kills, run: `${deed} && ${kills.run}` }] },
});
const COMMIT = 'git add -A && git -c user.name=agent -c user.email=agent@example.invalid commit -qm "By the agent"';

/** The first phase is committed in the worktree, and on its way to a checkout in which the user has edits. */
const killedLanding = (when: 'before' | 'after'): Scene => ({
  ...killed('--worktree'),
  uncommitted: { 'README.md': MY_EDIT, 'notes.txt': MY_NOTES },
  killsAtGit: { when, args: 'merge -q --ff-only' },
});

const finished: Scene = {
  plan: planOf('Cart', 'Pay'),
  args: ['--roles=coder'],
  script: { coder: [claims('cart'), breaks('draft'), claims('pay', { broken: null })] },
  next: ['finish', '--tidy'],
  priced: true,
  ends: 0,
};

const killedFinish = (when: 'before' | 'after'): Scene => ({
  ...finished,
  killsAtGit: { when, args: 'update-ref -m ralph finish' },
  ends: 'SIGKILL',
});

export const SCENES: Record<string, Scene> = {
  closed: {
    plan: planOf('Cart', 'Pay'),
    args: [],
    script: {
      coder: [claims('cart', {}, AWKWARD), breaks('draft'), claims('pay', { broken: null }), claims('refund')],
      tester: [{ write: { 'cart.test.js': "test('cart', () => {});\n" }, say: 'said-tester' }, { say: 'said-tester' }],
      reviewer: [{ say: `said-reviewer\n${APPROVE}` }],
      architect: [REJECT, APPROVE].map((verdict) => ({ say: `said-architect\n${verdict}` })),
      deslop: [{ say: 'said-deslop' }],
    },
    priced: true,
    ends: 0,
  },
  paused: {
    plan: planOf('Cart', 'Pay'),
    args: ['--roles=coder', '--max-failures=2'],
    script: { coder: [claims('cart'), breaks('draft'), breaks('unsaved')] },
    priced: true,
    ends: 1,
  },
  'killed-in-place': killed(),
  'killed-in-worktree': killed('--worktree'),
  'killed-after-commit': killedAfter(`echo committed > committed.txt && ${COMMIT} && echo later > later.txt`),
  'killed-with-env': killedAfter('echo dist > .gitignore && git add -A && rm .git/hooks/pre-commit', {
    committed: { '.gitignore': '.env\n' },
    uncommitted: { '.env': ENV_FILE, '.git/hooks/pre-commit': HOOK },
  }),
  'killed-in-experiment': {
    plan: planOf('Price', 'Ship'),
    committed: { ...OLD_PRICE, '.gitignore': '.env\n' },
    uncommitted: { '.env': ENV_FILE },
    args: ['--roles=coder'],
    check: KILLING_CHECK,
    script: { coder: [{ write: NEW_PRICE, say: `said-price\n${CLAIM}` }] },
    priced: true,
    ends: 'SIGKILL',
  },
  'killed-in-guard': {
    committed: OLD_PRICE,
    uncommitted: NEW_PRICE,
    next: ['guard', '--proof=report', KILLING_CHECK],
    script: {},
    ends: 'SIGKILL',
  },
  'killed-before-fast-forward': killedLanding('before'),
  'killed-after-fast-forward': killedLanding('after'),
  finished,
  'killed-before-finish-moved': killedFinish('before'),
  'killed-after-finish-moved': killedFinish('after'),
  'numbered-titles': {
    plan: planOf('Task 1: Cart', 'Task 2: Pay', 'Task 3: Ship'),
    args: ['--roles=coder', '--max-iterations=4'],
    script: { coder: [breaks('draft'), claims('cart', { broken: null }), breaks('pay'), breaks('unsaved')] },
    ends: 4,
  },
  checkpoint: {
    args: [PROMPT, '--max-iterations=2', '--promise=all French'],
    script: {
      coder: [
        { write: { 'menu.txt': 'carte\n' }, say: 'said-begun' },
        { write: { 'menu.txt': 'la carte\n' }, say: `said-menu\n<summary>${CARRIED}</summary>` },
      ],
    },
    ends: 4,
  },
};
