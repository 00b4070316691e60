import { count } from '../../text/words.js';
import type { Rule } from '../rule.js';

/** Git records a repository inside another as one commit id, so its files would be in no commit. */
export const nestedRepository: Rule = {
  name: 'nested-repository',
  judge({ files, textAfter }) {
    const modules = files.find(({ path }) => path === '.gitmodules');
    const declared = [...(modules ? textAfter(modules) : '').matchAll(/^\s*path *= *"?(.+?)"?\s*$/gm)];
    const nested = files
      .filter(
        ({ gitlink, status, path }) => gitlink && status === 'added' && !declared.some((line) => line[1] === path),
      )
      .map(({ path }) => path);
    const message =
      `The change has ${count(nested.length, 'folder')} with a .git inside, whose files git would not commit. ` +
      'Remove the inner .git, or add a real submodule.';
    return nested.length > 0 ? [{ message, files: nested }] : [];
  },
};
