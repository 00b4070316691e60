import { posix } from 'node:path';
import type { Project } from '../checks/nx/graph.js';
import type { Role } from '../events.js';
import { groupBy } from '../text/group.js';
import { listSome } from '../text/words.js';
import { bullets, fenced, opening, paragraphs, section, VERDICT, type Part } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

/** What the planner and its reviewer are told. */
export interface PlanningBrief {
  goal: string;
  /** The user's texts that go before every prompt. */
  stack: readonly string[];
  /** Empty outside Nx. */
  projects: readonly (Project & { hasPlan: boolean })[];
  /** Set where the user wants one plan, or the workspace has room for no more: what it is for. */
  only?: string;
  /** The limits on each change, as JSON. */
  constraints?: string;
}

/** It belongs to `ralph plan` and to no run, so its prompt is made for it. */
export function planner(prompt: string): RoleDefinition {
  return { name: 'planner', access: 'read', answer: 'text', prompt: async () => prompt };
}

/** Up to this many projects are all described, and a folder's are all named. */
const FEW_PROJECTS = 15;
const MOST_PROJECTS = 100;

const GOOD_PLAN = bullets([
  'Each phase fits one sitting of a coder that sees that phase and the opening prose, and no other phase.',
  'Each phase leaves the checks green, brings its own tests, and has criteria that a test or a reviewer can confirm.',
  'Phases come in the order in which they can be built, and name the real files and functions that they concern.',
  'Together they reach the goal, and do nothing beyond it. What had to be assumed is said in the opening prose.',
]);

const DIRECTIVES = bullets([
  '`verify: COMMAND`: a shell command that must pass, beside the usual checks.',
  '`files: a.ts, b.ts`: files that must exist afterwards.',
  '`depends on: 1, 2` or `depends on: none`: the phases that come first. Phases that say so may run side by side; ' +
    'all others run in the order written.',
  '`tier: low` for routine work, or `tier: thorough` for delicate work.',
  "`project: NAME`: the Nx project whose checks are the phase's own, in a plan that spans several.",
  '``measure: `COMMAND` ``, with the backticks: the command prints a number, which must reach 0.',
  '`allow: check changes`: lifts the refusals of edits to tests and checks. Write it for every phase that corrects ' +
    'or removes a test, or that changes what a check runs.',
  "`allow: failing checks`: the project's own checks may fail after this phase, and a later one makes them pass.",
  '`allow: no proof`: no test can fail without this phase, as with a refactoring or documentation.',
]);

const REFUSED = bullets([
  'Without `allow: check changes`, one that deletes, skips or weakens a test, redefines or removes a check ' +
    "(a target or a script), edits Ralph's options, or hides files with an ignore rule.",
  'One that adds a secret or a nested repository, edits a submodule, or breaks the project graph.',
  'One on which no check runs. In a project without tests, the first phase must add them.',
]);

/** What the planner and its reviewer must know of a run. */
const HOW_PLANS_RUN = paragraphs(
  section('A good plan', GOOD_PLAN),
  section('Directives', 'A bullet beneath a phase is a criterion, except for these. All are optional.', DIRECTIVES),
  section('Changes that Ralph refuses', REFUSED),
);

const FORM = `# <What is to be achieved>

<Why, and what every phase must know. At most 4,000 characters.>

## Phases

1. [ ] <Short title>: <what to build>
   - <a criterion>
   - <a directive, where one is needed>

## Verification

- <what must hold at the end>`;

/** `earlier` is the last draft, and why it was not accepted. */
export function plannerPrompt(brief: PlanningBrief, earlier?: { draft: string; objection: string }): string {
  const answer =
    brief.only === undefined
      ? 'Give one plan for each project that must change, each between `<plan project="NAME">` and `</plan>`. ' +
        'Plans may run in any order, or side by side, so no phase may need the work of another plan. ' +
        'Where one project must change before another, give a single plan under `project="."`, with a `project:` ' +
        'directive on each phase. Work that belongs to no existing project, such as creating one, goes there too.'
      : `Give one plan, for ${brief.only}, between \`<plan>\` and \`</plan>\`.`;
  return planning(
    'planner',
    brief,
    'Read the code that the goal concerns, then draft the plan that other agents will work through, one phase at a ' +
      'time. You cannot change files, and nobody is there to answer questions.',
    HOW_PLANS_RUN,
    earlier && section('Your last draft', fenced(earlier.draft)),
    earlier && section('Why it was not accepted', earlier.objection),
    section(
      'How to answer',
      `${answer} Put all of it in your final message, whole, in this form:`,
      fenced(FORM),
      'If the goal cannot be planned without a person, end with `<blocked>your question</blocked>` instead.',
    ),
  );
}

export function planReviewPrompt(brief: PlanningBrief, drafts: readonly { path: string; text: string }[]): string {
  return planning(
    'architect',
    brief,
    'A planner has drafted what is below, and no work has begun. Read the code that it concerns, and decide whether ' +
      'agents that follow it to the letter would reach the goal.',
    HOW_PLANS_RUN,
    ...drafts.map(({ path, text }) => section(`The draft of ${path}`, fenced(text))),
    VERDICT,
  );
}

function planning(role: Role, brief: PlanningBrief, duty: string, ...rest: Part[]): string {
  const { goal, stack, constraints } = brief;
  return opening(
    { role, stack, duty },
    section('The goal', goal),
    section("The workspace's projects", projectsText(brief)),
    section('Constraints', constraints && `The change of each phase must keep within: ${constraints}`),
    ...rest,
  );
}

/** In full, those that the goal names and those that they use. The rest by folder. */
function projectsText({ goal, only = '', projects }: PlanningBrief): string {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
  const said = ` ${wordsOf(`${goal} ${only}`).join(' ')} `;
  const named = projects.filter(({ name, root }) =>
    [name, root].some((text) => said.includes(` ${wordsOf(posix.basename(text)).join(' ')} `)),
  );
  const isRelevant = (project: PlanningBrief['projects'][number]): boolean =>
    projects.length <= FEW_PROJECTS ||
    named.some((each) => each === project || each.dependencies.includes(project.name));
  const folders = groupBy(
    projects.filter((project) => !isRelevant(project)),
    ({ root }) => root.split('/')[0] ?? '',
  );
  const namesOf = (some: readonly Project[]): string[] => some.map(({ name }) => name);
  const rest = [...folders].map(([folder, some]) => `in ${folder}: ${listSome(namesOf(some), FEW_PROJECTS)}`);
  return paragraphs(
    bullets(projects.filter(isRelevant).map(describe), MOST_PROJECTS),
    rest.length > 0 && `The others:\n${bullets(rest)}`,
  );
}

function describe({ name, root, tags, dependencies, targets, hasPlan }: PlanningBrief['projects'][number]): string {
  const list = (label: string, items: readonly string[]): Part => items.length > 0 && `${label}: ${listSome(items, 8)}`;
  const own = Object.keys(targets).filter((key) => !key.startsWith('ralph'));
  const facts = [list('tags', tags), list('depends on', dependencies), list('targets', own)];
  const plan = hasPlan && 'has a plan already, whose phases yours must not repeat';
  return [`${name}, in ${root}`, ...facts, plan].filter(Boolean).join('; ');
}
