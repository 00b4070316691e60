import type { Refusal } from '../../events.js';
import type { Progress } from '../../state/progress.generated.js';
import { listSome } from '../../text/words.js';
import {
  bullets,
  fenced,
  historySection,
  phaseSection,
  prompt,
  refusalsText,
  section,
  type Briefing,
} from './sections.js';

export interface CoderBriefing extends Briefing {
  progress: Progress;
  commands: readonly string[];
  /** The project has no check yet. */
  needsChecks: boolean;
  /** The files of an attempt that is still in the tree. */
  attempt: readonly string[];
  refusals: readonly Refusal[];
  /** Checks that failed before this run changed anything. */
  red: readonly Refusal[];
  carried?: string;
  advice?: string;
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
    section('From the previous iteration', briefing.carried),
    section('Checks that were failing before you began', refusalsText(briefing.red)),
    section(
      'The attempt so far',
      attempt.length > 0 && `Unaccepted work is still in the tree. Go on from it: ${listSome(attempt, 40)}`,
    ),
    section('Why the work was refused', refusalsText(briefing.refusals)),
    section('Advice from the oracle', briefing.advice),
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
