import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Repo } from '../git/git.js';
import { planCommits } from '../git/history.js';
import { localRoot, planFolder } from '../record/local/folders.js';
import { has } from '../checks/manifest.js';
import { possiblePlansOf } from './own-files.js';
import { isAmongTests } from './kinds/files.js';

/** Folders that often hold samples, and sometimes a real project. */
const SAMPLES =
  /(^|\/)([\w.]+[-_])?(examples?|samples?|templates?|mocks?|stubs?|snapshots?|golden|expected|cases|corpus|data|assets|resources|e2e|spec|tests?|testing|src)\//i;

/** Whether a file that looks like a plan, or like its state, is only a test's data or a sample. */
export async function isFixture(repo: Repo, path: string): Promise<boolean> {
  const folder = posix.dirname(path.replace(/(^|\/)\.ralph\/.*/s, '$1.ralph'));
  const isProject = has(repo.root, 'nx.json') && has(join(repo.root, folder), 'project.json', 'package.json');
  if (!isAmongTests(folder) && (isProject || !SAMPLES.test(`${folder}/`))) return false;
  // Wherever it lies, one that Ralph has worked on is a plan.
  for (const plan of possiblePlansOf(repo.root, path)) {
    if (existsSync(planFolder(localRoot(repo, repo.root), plan).events)) return false;
    if ((await planCommits(repo, plan, { since: '', most: 1 })).length > 0) return false;
  }
  return true;
}
