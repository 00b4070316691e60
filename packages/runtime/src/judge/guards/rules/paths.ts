import picomatch from 'picomatch';
import { pathsOf } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import type { Finding, Rule } from '../rule.js';

export const paths: Rule = {
  name: 'paths',
  judge({ files, constraints: { allowPaths = [], denyPaths = [] } }) {
    const touched = pathsOf(files);
    const denied = new Set(touched.filter(pathMatcher(denyPaths)));
    const isAllowed = pathMatcher(allowPaths);
    const outside = allowPaths.length === 0 ? [] : touched.filter((path) => !denied.has(path) && !isAllowed(path));

    const findings: Finding[] = [];
    if (denied.size > 0) {
      const broken = denyPaths.filter((pattern) => [...denied].some(pathMatcher([pattern])));
      const message = `The change touches ${count(denied.size, 'file')} under denyPaths (${listSome(broken)}).`;
      findings.push({ message, files: [...denied] });
    }
    if (outside.length > 0) {
      const message = `The change touches ${count(outside.length, 'file')} outside allowPaths (${listSome(allowPaths)}).`;
      findings.push({ message, files: outside });
    }
    return findings;
  },
};

/** A pattern is tried as plain text too, since `app/[id]` and `app/(shop)` are ordinary folders. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => [pattern, `${pattern}/**/*`]);
  const matchesGlob = picomatch(globs, { dot: true, nonegate: true, windows: false, flags: 's' });
  return (given) => {
    const path = given.normalize();
    return patterns.some((pattern) => path === pattern || path.startsWith(`${pattern}/`)) || matchesGlob(path);
  };
}
