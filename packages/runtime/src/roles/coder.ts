import type { Refusal } from '../events.js';
import type { Progress } from '../state/progress.generated.js';
import { listSome } from '../text/words.js';
import {
  bullets,
  fenced,
  historySection,
  phaseSection,
  prompt,
  refusalsText,
  section,
  type Briefing,
} from './prompts/sections.js';
import { readNotes } from '../state/local/inbox.js';
import type { Iteration } from '../work/iteration.js';
import { briefingOf, historyFor, refusalsOf } from './briefing.js';
import type { RoleDefinition } from './role.js';

export const coder: RoleDefinition = {
  name: 'coder',
  access: 'write',
  answer: 'claim',
  mayWrite: () => true,
  prompt: async (iteration) => coderPromptFor(iteration),
};

export function coderPromptFor(iteration: Iteration, notes = readNotes(iteration.job.folder).texts): string {
  const { job, lane, assignment, advice } = iteration;
  const { settings } = job;
  const { survey, red } = lane.base;
  const refusals = refusalsOf(iteration);
  return coderPrompt({
    ...briefingOf(iteration),
    progress: settings.carryContext === 'off' ? { logs: [] } : historyFor(iteration),
    commands: settings.verify ? [...survey.commands, ...assignment.verify] : [],
    needsChecks: job.mode.demandsChecks && settings.verify && survey.ownChecks.length === 0,
    attempt: lane.localPaths(lane.copy.attempt),
    refusals,
    red: refusals.length > 0 ? [] : red,
    advice,
    notes,
    promise: settings.promise,
    blockedPhrase: settings.blockedPhrase,
    rules: job.systemPrompt === undefined || settings.systemPromptMode === 'append',
  });
}

export interface CoderBriefing extends Briefing {
  progress: Pick<Progress, 'logs' | 'results' | 'carried'>;
  commands: readonly string[];
  /** The project has no check yet. */
  needsChecks: boolean;
  /** The files of an attempt that is still in the tree. */
  attempt: readonly string[];
  refusals: readonly Refusal[];
  /** Checks that failed before this run changed anything. */
  red: readonly Refusal[];
  advice: Iteration['advice'];
  notes: readonly string[];
  promise: string;
  blockedPhrase?: string;
  /** False when the user's system prompt replaces Ralph's. */
  rules: boolean;
}

export function coderPrompt(briefing: CoderBriefing): string {
  const { attempt, commands, planPath, scratchpad } = briefing;
  return prompt(
    'coder',
    briefing,
    'You start with a fresh context, and nobody is there to answer questions. Do the work below, and only that. ' +
      'Ralph then checks your change itself, and keeps it only if it passes.',
    phaseSection(briefing),
    section('Notes from the user', ...briefing.notes),
    historySection(briefing.progress),
    section('From the previous iteration', briefing.progress.carried),
    section('Checks that were failing before you began', refusalsText(briefing.red)),
    section(
      'The attempt so far',
      attempt.length > 0 && `Unaccepted work is still in the tree. Go on from it: ${listSome(attempt, 40)}`,
    ),
    section('Why the work was refused', refusalsText(briefing.refusals)),
    ...briefing.advice.map(({ from, text }) => section(`Advice from the ${from}`, text)),
    section(
      'Checks',
      commands.length > 0 && `Run these before you finish:\n\n${fenced(commands.join('\n'))}`,
      briefing.needsChecks &&
        'This project has no checks yet. Add a real test target or script: no work is accepted without one.',
    ),
    briefing.rules &&
      section(
        'Rules',
        bullets([
          'Never delete, skip or weaken a test, and never redefine a check, to make it pass.',
          'Leave git to Ralph: do not commit, switch branch or rewrite history. Do not start Ralph.',
          'Add no secrets and no .env files.',
          ...(planPath ? ["Do not edit the plan or Ralph's files beside it. Ralph ticks the phase."] : []),
          ...(scratchpad ? [`Keep ${scratchpad.path} up to date for the iterations after you.`] : []),
        ]),
      ),
    section(
      'How to answer',
      'Say what you did and what is left in a short `<summary>…</summary>` block, and put anything that later ' +
        'iterations should know in `<lesson>…</lesson>` blocks. Then end with one of these on a line of its own:',
      bullets([
        `\`<promise>${briefing.promise}</promise>\` when all of the work above is finished`,
        `\`<blocked>${briefing.blockedPhrase ?? 'the reason'}</blocked>\` when only a person can unblock you`,
      ]),
      'Write the tags without the backticks. If work remains, use neither: you will be called again.',
    ),
  );
}
