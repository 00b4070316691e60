import { count, listSome } from '../../../text/words.js';
import { isIgnoreFile } from '../ignores.js';
import { isLeftover } from '../../../workspace/kinds/output.js';
import type { Finding, Hidden, Rule } from '../rule.js';
import { isCode, isProjectFile, isTestPath } from '../../../workspace/kinds/files.js';

const MADE_LOCALLY = /[._-](generated|gen|min|bundle|local|pb|pb2(_grpc)?|timestamp[^/]*)\.[^/]+$|-env\.d\.ts$/;
const SOURCE_ASSET = /\.(json|ya?ml|toml|s?css|html|sql|graphql|proto|snap)$/;

/** A hidden file is in no commit, so no check sees it; or Nx replays a pass without reading it. */
export const hiddenFiles: Rule = {
  name: 'hidden-files',
  liftable: true,
  judge(facts) {
    const hidden = facts.hidden.filter(({ path }) => !isLeftover(path));
    const work = hidden.filter(isWork);
    const others = hidden.filter((file) => !isWork(file) && !file.generated && !isIgnoreFile(file.path));
    const findings: Finding[] = [];
    if (work.length > 0) {
      const sources = listSome([...new Set(work.map(({ by }) => by))]);
      findings.push({
        message: `New ignore rules in ${sources} hide ${count(work.length, 'source file')} from git or Nx. Take those rules out.`,
        files: work.map(({ path }) => path),
      });
    }
    if (others.length > 0)
      findings.push({ note: `New ignore rules cover ${listSome(others.map(({ path }) => path))}.` });
    return findings;
  },
};

function isWork({ path, generated }: Omit<Hidden, 'by'>): boolean {
  if (generated || MADE_LOCALLY.test(path)) return false;
  if (isCode(path) || isProjectFile(path)) return true;
  return SOURCE_ASSET.test(path) && (/(^|\/)src\//.test(path) || isTestPath(path));
}
