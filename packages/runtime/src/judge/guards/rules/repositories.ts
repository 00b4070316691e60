import { declaredSubmodules } from '../../../git/nested.js';
import { count } from '../../../text/words.js';
import { refuse, type Rule } from '../rule.js';

/** Git records a repository inside another as one commit id, so its files would be in no commit. */
export const nestedRepository: Rule = {
  name: 'nested-repository',
  judge({ files, textAfter, stranded }) {
    const modules = files.find(({ path }) => path === '.gitmodules');
    const declared = declaredSubmodules(modules ? textAfter(modules) : '');
    const nested = files
      .filter(({ gitlink, status, path }) => gitlink && status === 'added' && !declared.includes(path))
      .map(({ path }) => path)
      .concat(stranded?.repositories ?? []);
    const message =
      `The change has ${count(nested.length, 'folder')} with a .git inside, whose files git would not commit. ` +
      'Remove the inner .git, or add a real submodule.';
    return refuse(nested, message);
  },
};

/** The checks would see such edits, and a commit holds only the id of the submodule's own commit. */
export const submoduleEdits: Rule = {
  name: 'submodule-edits',
  judge({ stranded }) {
    const files = stranded?.inSubmodules ?? [];
    const message =
      `The change has uncommitted edits to ${count(files.length, 'file')} inside a submodule, which would never land. ` +
      'Undo them and do the work outside the submodule, or say that you are blocked.';
    return refuse(files, message);
  },
};
