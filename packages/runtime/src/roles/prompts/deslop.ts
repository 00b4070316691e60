import { bullets, diffText, prompt, section, type Briefing, type Diff } from './sections.js';

export function deslopPrompt(briefing: Briefing, work: { paths: readonly string[]; diff: Diff }): string {
  return prompt(
    'deslop',
    briefing,
    'The work below is finished. Clear the noise that generated code leaves in it: dead code, comments that narrate, ' +
      'needless wrappers and duplication. Change no behaviour. If it is clean, change nothing.',
    section('The only files that you may touch', bullets(work.paths, 200)),
    section('What the plan changed', diffText(work.diff)),
    section('Rules', 'Keep every test. A pass that breaks a check is dropped whole. Leave git to Ralph.'),
  );
}
