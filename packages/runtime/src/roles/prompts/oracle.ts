import type { Refusal } from '../../events.js';
import type { Progress } from '../../state/progress.generated.js';
import {
  diffText,
  historySection,
  phaseSection,
  prompt,
  refusalsText,
  section,
  type Briefing,
  type Diff,
} from './sections.js';

export function oraclePrompt(
  briefing: Briefing,
  work: { progress: Progress; refusals: readonly Refusal[]; diff: Diff },
): string {
  return prompt(
    'oracle',
    briefing,
    'A coder is about to go on with the work below. You cannot change files. Read what you need, then advise it in ' +
      'a few sentences: the real cause of any failure, what to try next, and what to stop trying.',
    phaseSection(briefing),
    historySection(work.progress),
    section('Why the last attempt was refused', refusalsText(work.refusals)),
    section('The change since the phase began', diffText(work.diff)),
  );
}
