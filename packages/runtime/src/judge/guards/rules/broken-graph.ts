import { RalphError } from '../../../errors.js';
import type { Rule } from '../rule.js';
import { isConfiguration, isLockFile } from '../../../workspace/kinds/files.js';

export const brokenGraph: Rule = {
  name: 'graph',
  judge({ files, before, after }) {
    if (!(after instanceof RalphError)) return [];
    const paths = files.map(({ path }) => path);
    const suspects = paths.filter((path) => isConfiguration(path) || isLockFile(path));
    const message = `The change breaks ${before.graph ? 'the project graph' : 'the files that define the checks'}.`;
    return [{ message, files: suspects.length > 0 ? suspects : paths, detail: after.message }];
  },
};
