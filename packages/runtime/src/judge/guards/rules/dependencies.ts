import { pathsOf, type ChangedFile } from '../../../git/change.js';
import { count } from '../../../text/words.js';
import { dependenciesOf, isManifest } from '../manifests.js';
import { isLockFile } from '../../../workspace/kinds/files.js';
import type { Rule } from '../rule.js';

export const dependencies: Rule = {
  name: 'dependencies',
  compares: ({ files, constraints }) =>
    files.filter((file) => constraints.allowDependencyChanges === false && isManifest(file.from ?? file.path)),
  judge({ files, constraints, textBefore, textAfter }) {
    if (constraints.allowDependencyChanges !== false) return [];
    const differs = (file: ChangedFile): boolean =>
      pathsOf([file]).some(isLockFile) ||
      (pathsOf([file]).some(isManifest) &&
        dependenciesOf(file.from ?? file.path, textBefore(file)) !== dependenciesOf(file.path, textAfter(file)));
    const changed = files.filter(differs).map(({ path }) => path);
    const message = `The change alters dependencies in ${count(changed.length, 'file')}, and allowDependencyChanges is false.`;
    return changed.length > 0 ? [{ message, files: changed }] : [];
  },
};
