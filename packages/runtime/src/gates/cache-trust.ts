import { pathsOf, type Change } from '../git/change.js';
import { answer } from '../git/git.js';
import { pathAndFolders } from '../git/ignored.js';
import { isLockFile } from '../guard/manifests.js';
import { isCode } from '../guard/tests.js';
import { filesWrittenSince, programsWrittenSince } from '../lane/traces/touched.js';
import { readTraces, updateTraces } from '../state/local/traces.js';
import { listSome } from '../text/words.js';
import { projectOf } from '../verify/nx/graph.js';
import type { Iteration } from '../work/iteration.js';
import { belongsToAnyLoop } from '../workspace/own-files.js';

/**
 * Whether Nx's cache may hold a pass that the change does not deserve. The agent's own runs fill it, and a hash
 * says nothing of a file that the task reads without declaring it.
 */
export async function mustBypassCache(iteration: Iteration, change: Change): Promise<boolean> {
  const reason = await reasonToDoubt(iteration, change);
  if (reason !== undefined) iteration.session.say('info', `The checks run without the cache, because ${reason}.`);
  return reason !== undefined;
}

/** Call it when the checks have passed. Whatever the agent touched until now can no longer mislead. */
export function trustCacheAgain({ job, assignment }: Iteration): void {
  updateTraces(job.folder, assignment.ref.key, { since: undefined });
}

async function reasonToDoubt({ job, lane, assignment }: Iteration, change: Change): Promise<string | undefined> {
  const { repo, store } = lane.copy;
  const { graph } = lane.base.survey;
  const { since } = readTraces(job.folder, assignment.ref.key);
  if (!repo || !graph || since === undefined || !job.settings.verify) return undefined;

  const accountedFor = new Set([...pathsOf(change.files).flatMap(withFolders), ...store.paths.flatMap(withFolders)]);
  const hasInstalled = change.files.some(({ path }) => isLockFile(path));
  const putBack = [
    ...(await filesWrittenSince(repo, since)).filter(
      (path) => !accountedFor.has(path) && !belongsToAnyLoop(repo.root, path),
    ),
    ...(hasInstalled ? [] : programsWrittenSince(lane.cwd, since)),
  ];
  if (putBack.length > 0) return `${listSome(putBack, 3)} may have held something else while the agent worked`;

  const code = change.files.flatMap(({ path, status }) => (status === 'modified' && isCode(path) ? path : []));
  const shared = code.filter((path) => !projectOf(graph, lane.local(path)));
  if (shared.length > 0) return `any task may run ${listSome(shared, 3)} without declaring it`;

  const input = code.map((path) => `./${path}`).join('\0');
  const ignored = input && (await answer(repo, ['check-ignore', '--no-index', '-z', '--stdin'], input));
  return ignored ? `an ignore rule hides ${ignored.slice(2, ignored.indexOf('\0'))} from Nx` : undefined;
}

function withFolders(path: string): string[] {
  return pathAndFolders(path).map((each) => each.replace(/\/$/, ''));
}
