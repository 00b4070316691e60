import { declaredSubmodules } from '../../../git/nested.js';
import { count } from '../../../text/words.js';
import type { Rule } from '../rule.js';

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
    return nested.length > 0 ? [{ message, files: nested }] : [];
  },
};
