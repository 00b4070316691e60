import { diffText, fenced, phaseSection, prompt, section, type Briefing, type Diff } from './sections.js';

export function testerPrompt(briefing: Briefing, work: { diff: Diff; commands: readonly string[] }): string {
  return prompt(
    'tester',
    briefing,
    'The coder says that the work below is finished. Add the tests that its criteria call for and that are still ' +
      "missing, in the style of the project's own. If none is missing, change nothing.",
    phaseSection(briefing),
    section('The change', diffText(work.diff)),
    section('Checks', work.commands.length > 0 && fenced(work.commands.join('\n'))),
    section(
      'Rules',
      'Touch only tests and their fixtures: any other edit is undone. Never weaken a test. ' +
        'Where a correct test shows a fault in the code, leave it failing for the coder. Leave git to Ralph.',
    ),
  );
}
