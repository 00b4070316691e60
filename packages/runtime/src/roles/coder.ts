import type { Refusal } from '../events.js';
import { isConstraint, isLiftable } from '../judge/guards/guard.js';
import { listSome } from '../text/words.js';
import type { Iteration } from '../work/iteration.js';
import { checksSection, phaseSection, prompt, scratchpadOf, termsSections } from './briefing.js';
import { exampleSection, generatorSection, measureSection } from './prompts/campaign.js';
import { carriedSection, historySection, refusalsOf, remarksOf, remarksText } from './prompts/history.js';
import { testsRequest } from './prompts/proof.js';
import { bullets, refusalsText, section } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

export const coder: RoleDefinition = {
  name: 'coder',
  access: 'write',
  answer: 'claim',
  prompt: coderPrompt,
};

export async function coderPrompt(iteration: Iteration): Promise<string> {
  const { job, lane, assignment, record } = iteration;
  const { verify, carryContext } = job.settings;
  const attempt = lane.localPaths(lane.copy.attempt);
  const refusals = refusalsOf(iteration);
  const lacksChecks =
    job.mode.demandsChecks && verify && lane.base.survey.ownChecks.length === 0 && !assignment.measure;
  return prompt(
    'coder',
    iteration,
    'You start with a fresh context, and nobody is there to answer questions. Do the work below, and only that. ' +
      'Ralph then checks your change itself, and keeps it only if it passes.',
    phaseSection(iteration, { withMeasure: false }),
    measureSection(assignment.measure, record.measure?.before ?? assignment.history()?.measure?.now),
    generatorSection(iteration.generatorOutput, assignment.codemod),
    await exampleSection(lane, assignment),
    termsSections(iteration),
    carryContext !== 'off' && historySection(iteration, refusals),
    carryContext !== 'off' && carriedSection(iteration),
    baselineSection(iteration, refusals),
    section(
      'The attempt so far',
      attempt.length > 0 && `Unaccepted work is still in the tree. Go on from it: ${listSome(attempt, 40)}`,
    ),
    section('Why the work was refused', refusalsText(refusals), howToAsk(iteration, refusals)),
    findingsSection(iteration, refusals),
    section('Advice from the oracle', iteration.advice),
    checksSection(
      iteration,
      lacksChecks &&
        'This project has no checks yet. Add a real test target or script: no work is accepted without one.',
    ),
    job.systemPrompt?.mode !== 'replace' && rulesSection(iteration),
    answerSection(iteration),
  );
}

/** Once the checks have run on an attempt, the failures that remain are shown with its refusal. */
function baselineSection({ red, assignment }: Iteration, refusals: readonly Refusal[]): string {
  if (red.length === 0) return '';
  const wasChecked = refusals.some(({ rule }) => rule === 'checks' || rule === 'reviewer');
  return section(
    'Checks that were failing before you began',
    assignment.allow.failingChecks
      ? 'They may go on failing, unless the work above is to fix them.'
      : 'Fix these too, as part of this work: nothing is accepted while they fail.',
    wasChecked ? bullets(red.map(({ message }) => message)) : refusalsText(red),
  );
}

/** Without this, an agent whose task needs the refused edit tries it again until the plan pauses. */
function howToAsk({ assignment }: Iteration, refusals: readonly Refusal[]): string {
  const isPhase = assignment.allowedIn === 'phase';
  const allowance = isPhase ? 'add `allow: check changes` to the phase' : 'run with `--allow-check-changes`';
  const requests = [
    refusals.some(({ rule }) => isLiftable(rule) || rule === 'hidden-from-measure') && allowance,
    refusals.some(({ rule }) => isConstraint(rule)) && 'change that limit in constraints.json',
  ].filter(Boolean);
  if (requests.length === 0) return '';
  return `If the work really needs this change, do not try it again. Say that you are blocked, give the reason, and ask the user to ${requests.join(', and to ')}.`;
}

/** A review that has just refused the work is shown with that refusal. */
function findingsSection(iteration: Iteration, refusals: readonly Refusal[]): string {
  const remarks = remarksOf(iteration);
  const shown = refusals.some(({ rule }) => rule === 'reviewer') && remarks.findLast(({ role }) => role === 'reviewer');
  return section(
    'What others have found',
    remarksText(remarks.filter((remark) => remark.role !== 'coder' && remark !== shown)),
    remarks.length > 0 &&
      'Their findings count for more than any summary of your own. Say in your summary how you settled each, or why it is wrong.',
  );
}

function rulesSection({ job, assignment }: Iteration): string {
  const rules = [
    !assignment.allow.checkChanges &&
      'Never delete, skip or weaken a test, and never redefine a check, to make it pass.',
    'Leave git to Ralph: do not commit, switch branch or rewrite history. Do not start another Ralph loop.',
    'Ralph checks a clean copy of what git would commit. Nothing that git ignores is in it, such as build output or an edit in node_modules.',
    'Add no secrets and no .env files.',
    job.plan && "Do not edit the plan or Ralph's files beside it. Ralph ticks the phase.",
  ];
  return section('Rules', bullets(rules));
}

function answerSection(iteration: Iteration): string {
  const { session, job, lane, assignment } = iteration;
  const { proof, commitStyle, promise, blockedPhrase = 'your question' } = job.settings;
  const scratchpad = scratchpadOf(iteration);
  return section(
    'How to answer',
    scratchpad && `Keep your notes in ${scratchpad} up to date for the iterations after you.`,
    proof !== 'off' && assignment.isGraded && !assignment.measure && testsRequest(assignment.criteria),
    (session.statePrefix !== undefined || commitStyle === 'conventional') &&
      'Write the subject of a conventional commit for this work in a `<commit>…</commit>` block, such as ' +
        '`feat(cart): add a total`, in at most 72 characters. When you finish, it should cover all of the work above.',
    lane.copy.attempt.length > 0 &&
      'Your summary replaces the earlier ones, and becomes the body of the commit. Make it describe all of the ' +
        'unaccepted work in the tree, and not only what you changed this time.',
    'Say what you did and what is left in a short `<summary>…</summary>` block, and put anything that later ' +
      'iterations should know in `<lesson>…</lesson>` blocks. Then end with one of these on a line of its own:',
    bullets([
      `\`<promise>${promise}</promise>\` when all of the work above is finished`,
      `\`<blocked>${blockedPhrase}</blocked>\` when only a person can unblock you`,
    ]),
    'Write the tags without the backticks. If work remains, use neither: you will be called again.',
  );
}
