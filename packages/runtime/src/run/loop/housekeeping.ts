import { packObjects } from '../../git/launch.js';
import { pruneTranscripts } from '../../record/local/prune.js';
import type { Lane } from '../../trees/lane.js';

const EVERY = 50;

/** Now and then, keeps what a long plan leaves on disk from growing without end. */
export async function keepHouse({ session, job }: Lane, iteration: number): Promise<void> {
  if (iteration % EVERY !== 0) return;
  pruneTranscripts(job.folder, Date.now());
  if (job.workspace.repo) await packObjects(job.workspace.repo, session.signal);
}
