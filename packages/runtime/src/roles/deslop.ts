import { bullets, checksSection, diffText, prompt, section, type Briefing, type Diff } from './prompts/sections.js';
import { termsSections } from './prompts/terms.js';
import { briefingOf } from './briefing.js';
import { diffOf } from './diff.js';
import type { RoleDefinition } from './role.js';

/** The closing calls it with the change of the whole plan. */
export const deslop: RoleDefinition = {
  name: 'deslop',
  access: 'write',
  answer: 'text',
  mayWrite: (path, _, { files }) => files.some((file) => file.after && file.path === path),
  async prompt(iteration, change) {
    const paths = iteration.lane.localPaths(change.files.filter(({ after }) => after));
    return deslopPrompt(briefingOf(iteration), { paths, diff: await diffOf(iteration, change) });
  },
};

function deslopPrompt(briefing: Briefing, work: { paths: readonly string[]; diff: Diff }): string {
  return prompt(
    'deslop',
    briefing,
    'The work below is finished. Clear the noise that generated code leaves in it: dead code, comments that narrate, ' +
      'needless wrappers and duplication. Change no behaviour. If it is clean, change nothing.',
    termsSections(briefing.terms),
    section('The only files that you may touch', bullets(work.paths, 200)),
    section('What the plan changed', diffText(work.diff)),
    checksSection(briefing),
    section('Rules', 'Keep every test. A pass that breaks a check is dropped whole. Leave git to Ralph.'),
  );
}
