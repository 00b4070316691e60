import type { Session } from '../session/session.js';
import { staleInstallIn } from '../trees/packages/install.js';
import type { Job } from '../workspace/job.js';

/** A dependency that lands from a worktree was installed there, and not in the user's checkout. */
export function warnOfStalePackages(session: Session, { settings, home }: Job): void {
  const stale = settings.worktree && session.tally.iterations > 0 && staleInstallIn(home);
  if (stale) session.warn(`${stale.message} ${stale.remedy}`);
}
