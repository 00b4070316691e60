import type { Refusal } from '../events.js';
import { isConstraint, isLiftable } from '../judge/guards/guard.js';
import type { Progress } from '../record/progress.generated.js';
import { historyOf } from '../record/progress.js';
import { listSome } from '../text/words.js';
import { exampleFor, type Example } from './example.js';
import { exampleSection, generatorSection, measureSection } from './prompts/campaign.js';
import {
  bullets,
  checksSection,
  historySection,
  phaseSection,
  prompt,
  refusalsText,
  remarksText,
  section,
  type Briefing,
  type Remark,
} from './prompts/sections.js';
import { testsRequest } from './prompts/proof.js';
import { termsSections } from './prompts/terms.js';
import type { Iteration } from '../work/iteration.js';
import { briefingOf, historyFor, refusalsOf, remarksOf } from './briefing.js';
import type { RoleDefinition } from './role.js';

export const coder: RoleDefinition = {
  name: 'coder',
  access: 'write',
  answer: 'claim',
  mayWrite: () => true,
  prompt: coderPromptFor,
};

export async function coderPromptFor(iteration: Iteration): Promise<string> {
  const { job, lane, assignment, advice, red, record, generatorOutput } = iteration;
  const { settings } = job;
  const { survey } = lane.base;
  return coderPrompt({
    ...briefingOf(iteration),
    progress: settings.carryContext === 'off' ? { logs: [] } : historyFor(iteration),
    needsChecks: job.mode.demandsChecks && settings.verify && survey.ownChecks.length === 0 && !assignment.measure,
    attempt: lane.localPaths(lane.copy.attempt),
    refusals: refusalsOf(iteration),
    remarks: remarksOf(iteration),
    red,
    advice,
    measured: record.measure?.before ?? historyOf(lane.copy.store.state.progress, assignment.ref.key)?.measure?.now,
    example: await exampleFor(lane, assignment.ref),
    generatorOutput,
    writesSubject: iteration.session.statePrefix !== undefined || settings.commitStyle === 'conventional',
    namesTests: settings.proof !== 'off' && assignment.isGraded && !assignment.measure,
    promise: settings.promise,
    blockedPhrase: settings.blockedPhrase,
    rules: job.systemPrompt === undefined || settings.systemPromptMode === 'append',
  });
}

export interface CoderBriefing extends Briefing {
  progress: Pick<Progress, 'logs' | 'results' | 'carried'>;
  /** The project has no check yet. */
  needsChecks: boolean;
  /** The files of an attempt that is still in the tree. */
  attempt: readonly string[];
  refusals: readonly Refusal[];
  remarks?: readonly Remark[];
  /** Checks that failed before this run changed anything. */
  red: readonly Refusal[];
  advice: Iteration['advice'];
  /** What the phase's measure prints on the base. */
  measured?: number;
  example?: Example;
  generatorOutput?: string;
  /** Its work gets a conventional commit. */
  writesSubject?: boolean;
  /** The proof asks for a test of each criterion. */
  namesTests?: boolean;
  promise: string;
  blockedPhrase?: string;
  /** False when the user's system prompt replaces Ralph's. */
  rules: boolean;
}

const KEEP_CHECKS = 'Never delete, skip or weaken a test, and never redefine a check, to make it pass.';

const SUBJECT =
  'Write the subject of a conventional commit for this work in a `<commit>…</commit>` block, such as ' +
  '`feat(cart): add a total`, in at most 72 characters. When you finish, it should cover all of the work above.';

const WHOLE_SUMMARY =
  'Your summary replaces the earlier ones, and becomes the body of the commit. Make it describe all of the ' +
  'unaccepted work in the tree, and not only what you changed this time.';

export function coderPrompt(briefing: CoderBriefing): string {
  const { attempt, planPath, scratchpad, refusals, terms } = briefing;
  return prompt(
    'coder',
    briefing,
    'You start with a fresh context, and nobody is there to answer questions. Do the work below, and only that. ' +
      'Ralph then checks your change itself, and keeps it only if it passes.',
    phaseSection({ ...briefing, assignment: { ...briefing.assignment, measure: undefined } }),
    measureSection(briefing.assignment.measure, briefing.measured),
    generatorSection(briefing.generatorOutput, briefing.assignment.codemod),
    exampleSection(briefing.example),
    termsSections(terms),
    historySection(briefing.progress, refusals),
    section('From the previous iteration', briefing.progress.carried),
    baselineSection(briefing),
    section(
      'The attempt so far',
      attempt.length > 0 && `Unaccepted work is still in the tree. Go on from it: ${listSome(attempt, 40)}`,
    ),
    section('Why the work was refused', refusalsText(refusals), howToAsk(briefing)),
    findingsSection(briefing),
    ...briefing.advice.map(({ from, text }) => section(`Advice from the ${from}`, text)),
    checksSection(
      briefing,
      briefing.needsChecks &&
        'This project has no checks yet. Add a real test target or script: no work is accepted without one.',
    ),
    briefing.rules &&
      section(
        'Rules',
        bullets([
          ...(terms.allow.checkChanges ? [] : [KEEP_CHECKS]),
          'Leave git to Ralph: do not commit, switch branch or rewrite history. Do not start another Ralph loop.',
          'Ralph checks a clean copy of what git would commit. Nothing that git ignores is in it, such as build output or an edit in node_modules.',
          'Add no secrets and no .env files.',
          ...(planPath ? ["Do not edit the plan or Ralph's files beside it. Ralph ticks the phase."] : []),
        ]),
      ),
    section(
      'How to answer',
      scratchpad && `Keep your notes in ${scratchpad.path} up to date for the iterations after you.`,
      briefing.namesTests && testsRequest(briefing.assignment.criteria),
      briefing.writesSubject && SUBJECT,
      attempt.length > 0 && WHOLE_SUMMARY,
      'Say what you did and what is left in a short `<summary>…</summary>` block, and put anything that later ' +
        'iterations should know in `<lesson>…</lesson>` blocks. Then end with one of these on a line of its own:',
      bullets([
        `\`<promise>${briefing.promise}</promise>\` when all of the work above is finished`,
        `\`<blocked>${briefing.blockedPhrase ?? 'your question'}</blocked>\` when only a person can unblock you`,
      ]),
      'Write the tags without the backticks. If work remains, use neither: you will be called again.',
    ),
  );
}

/** A review that has just refused the work is shown with that refusal. */
function findingsSection({ remarks = [], refusals }: CoderBriefing): string {
  const shown = refusals.some(({ rule }) => rule === 'reviewer') && remarks.findLast(({ role }) => role === 'reviewer');
  const others = remarks.filter((remark) => remark.role !== 'coder' && remark !== shown);
  return section(
    'What others have found',
    remarksText(others),
    remarks.length > 0 &&
      'Their findings count for more than any summary of your own. Say in your summary how you settled each, or why it is wrong.',
  );
}

/** Once the checks have run on an attempt, the failures that remain are shown with its refusal. */
function baselineSection({ red, refusals, terms }: CoderBriefing): string {
  if (red.length === 0) return '';
  const wasChecked = refusals.some(({ rule }) => rule === 'checks' || rule === 'reviewer');
  return section(
    'Checks that were failing before you began',
    terms.allow.failingChecks
      ? 'They may go on failing, unless the work above is to fix them.'
      : 'Fix these too, as part of this work: nothing is accepted while they fail.',
    wasChecked ? bullets(red.map(({ message }) => message)) : refusalsText(red),
  );
}

/** Without this, an agent whose task needs the refused edit tries it again until the plan pauses. */
function howToAsk({ refusals, assignment }: CoderBriefing): string {
  const isPhase = assignment.allowedIn === 'phase';
  const allowance = isPhase ? 'add `allow: check changes` to the phase' : 'run with `--allow-check-changes`';
  const requests = [
    refusals.some(({ rule }) => isLiftable(rule) || rule === 'hidden-from-measure') && allowance,
    refusals.some(({ rule }) => isConstraint(rule)) && 'change that limit in constraints.json',
  ].filter(Boolean);
  if (requests.length === 0) return '';
  return `If the work really needs this change, do not try it again. Say that you are blocked, give the reason, and ask the user to ${requests.join(', and to ')}.`;
}
