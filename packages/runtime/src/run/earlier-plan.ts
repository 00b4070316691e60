import type { Session } from '../session/session.js';
import { historyFilesOf } from '../record/archive.js';
import { stateFilesOf } from '../record/names.js';
import { formatJson } from '../record/progress.js';
import { completePutAway, preparePutAway, shelfFor } from '../trees/recovery/put-away.js';
import type { Job } from '../workspace/job.js';
import { jobAfter } from './read.js';

/** Where a new plan was written over another, takes the old one's history out of the tree. */
export async function withoutEarlierPlan(session: Session, job: Job): Promise<Job> {
  const { store, workspace } = job;
  const { earlier, layout, root, state } = store;
  const { plan } = layout;
  if (!earlier || plan === undefined) return job;
  const files = stateFilesOf(plan);
  const shelf = shelfFor(workspace, plan, new Date());
  const contents = new Map<string, Buffer | undefined>([
    [files.lessons, state.lessons === '' ? undefined : Buffer.from(state.lessons)],
    ...historyFilesOf(root, plan, earlier).map((path) => [path, undefined] as const),
    [files.progress, Buffer.from(formatJson(state.progress))],
  ]);
  preparePutAway(workspace, { plan, shelf }, contents);
  await completePutAway(workspace);
  session.say('info', `${plan} is a new plan, so it starts with no history. That of the last is in ${shelf.folder}.`);
  return jobAfter(session, job, true);
}
