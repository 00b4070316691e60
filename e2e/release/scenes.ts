/** The runs that are recorded for each release. */
import { APPROVE, CLAIM, REJECT, type Script, type Step } from '../../tools/fixtures/agent.js';

export interface Scene {
  /** Without a plan, `args` holds a prompt. */
  plan?: string;
  args: string[];
  script: Script;
  /** The agent stands in for Claude Code, since a command reports no cost. */
  priced?: boolean;
  /** How the recorded run ends: its exit code, or a kill. */
  ends: number | 'SIGKILL';
}

export const CHECK = '--verify-cmd=if [ -e broken ]; then echo said-check; exit 1; fi';
export const PROMPT = 'Translate the shop into French.';
export const CARRIED = 'The menu is translated, and the footer is left.';
export const CHECKPOINT = 'checkpoint.json';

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
  run: `sed 's/\\[ \\] Pay/[x] Pay/' PRD.md > ticked && mv ticked PRD.md && sleep 1 && kill -9 "$(cat "$PID_FILE")"`,
};

const killed = (...args: string[]): Scene => ({
  plan: planOf('Cart', 'Pay', 'Ship'),
  args: ['--roles=coder', ...args],
  script: { coder: [claims('cart'), breaks('draft'), kills] },
  priced: true,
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
