import { count } from '../../../text/words.js';
import type { Rule } from '../rule.js';

/** The checks would see such edits, and a commit holds only the id of the submodule's own commit. */
export const submoduleEdits: Rule = {
  name: 'submodule-edits',
  judge({ stranded }) {
    const files = stranded?.inSubmodules ?? [];
    const message =
      `The change has uncommitted edits to ${count(files.length, 'file')} inside a submodule, which would never land. ` +
      'Undo them and do the work outside the submodule, or say that you are blocked.';
    return files.length > 0 ? [{ message, files }] : [];
  },
};
