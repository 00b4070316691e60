import { RalphError } from '../../../errors.js';
import type { Rule } from '../rule.js';

const SHAPES_GRAPH = /(^|\/)((project|package|nx|tsconfig[^/]*)\.json|[^/]+\.config\.\w+|[^/]*lock[^/]*)$/;

export const brokenGraph: Rule = {
  name: 'graph',
  judge({ files, before, after }) {
    if (!(after instanceof RalphError)) return [];
    const paths = files.map(({ path }) => path);
    const suspects = paths.filter((path) => SHAPES_GRAPH.test(path));
    const message = `The change breaks ${before.graph ? 'the project graph' : 'the files that define the checks'}.`;
    return [{ message, files: suspects.length > 0 ? suspects : paths, detail: after.message }];
  },
};
