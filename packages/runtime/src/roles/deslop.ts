import { checksSection, diffOf, prompt, termsSections } from './briefing.js';
import { bullets, section } from './prompts/sections.js';
import type { RoleDefinition } from './role.js';

/** The closing calls it with the change of the whole plan. */
export const deslop: RoleDefinition = {
  name: 'deslop',
  access: 'write',
  answer: 'text',
  mayWrite: (path, _, { files }) => files.some((file) => file.after && file.path === path),
  async prompt(iteration, change) {
    const paths = iteration.lane.localPaths(change.files.filter(({ after }) => after));
    return prompt(
      'deslop',
      iteration,
      'The work below is finished. Clear the noise that generated code leaves in it: dead code, comments that narrate, ' +
        'needless wrappers and duplication. Change no behaviour. If it is clean, change nothing.',
      termsSections(iteration),
      section('The only files that you may touch', bullets(paths, 200)),
      section('What the plan changed', (await diffOf(iteration, change)).text || 'Nothing has changed.'),
      checksSection(iteration),
      section('Rules', 'Keep every test. A pass that breaks a check is dropped whole. Leave git to Ralph.'),
    );
  },
};
