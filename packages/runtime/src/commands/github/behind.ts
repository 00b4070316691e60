import { RalphError } from '../../errors.js';
import { isPlanBranch } from '../../deliver/forge/branches.js';
import { fields, tryGit } from '../../git/git.js';
import { Remote } from '../../deliver/remote/remote.js';
import { findTarget } from '../../deliver/remote/target.js';
import type { Launcher } from '../../process/launcher.js';
import { listSome, shellWord } from '../../text/words.js';
import type { Contact } from './intake.js';

/** A new plan that is written where the base has since changed one, as by a merge, would conflict with it. */
export async function refuseWhileBehind(plans: readonly string[], contact: Contact, launcher: Launcher): Promise<void> {
  // Importing works without git's access to the remote.
  const base = await baseOf(contact, launcher).catch((error: unknown) => {
    if (!(error instanceof RalphError)) throw error;
  });
  if (!base) return;
  const { remote, tip } = base;
  const paths = plans.map((plan) => `:(literal)${plan}`);
  const { ok, stdout } = await tryGit(contact.repo, ['diff', '--name-only', '-z', `HEAD...${tip}`, '--', ...paths]);
  const changed = ok ? fields(String(stdout)) : [];
  if (changed.length === 0) return;
  throw new RalphError(
    `${remote.name} has changes to ${listSome(changed)} that this checkout lacks.`,
    `Run "git pull ${shellWord(remote.target.remote)} ${shellWord(remote.target.branch)}", and import again.`,
  );
}

/** None on a plan's branch, from which no new branch starts. */
async function baseOf(
  { repo, forge }: Contact,
  launcher: Launcher,
): Promise<{ remote: Remote; tip: string } | undefined> {
  const target = await findTarget(repo);
  if (isPlanBranch(target.branch)) return undefined;
  const once = { launcher, signal: AbortSignal.abort(), wait: async () => {}, warn() {} };
  for (const branch of new Set([target.branch, await forge.defaultBranch()])) {
    const remote = new Remote(once, repo, { ...target, branch });
    const tip = await remote.tip();
    if (tip) return { remote, tip };
  }
  return undefined;
}
