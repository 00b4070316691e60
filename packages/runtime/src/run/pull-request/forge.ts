import type { Forge } from '../../deliver/forge/forge.js';
import { openForge } from '../../deliver/forge/open.js';
import type { Repo } from '../../git/git.js';
import type { Target } from '../../deliver/remote/target.js';
import { PUSH_TOKEN } from '../../process/guarded.js';
import type { Session } from '../../session/session.js';

/** The run's forge, and the repository as git should see it when it talks to the remote. */
export async function forgeFor(
  session: Session,
  repo: Repo,
  { urls }: Target,
): Promise<{ forge: Forge; pushing: Repo }> {
  const { forge, token, host } = await openForge({
    env: { ...session.env, ...session.withheld },
    cwd: repo.root,
    remoteUrl: async () => urls.at(-1) ?? '',
    async pause(ms, message) {
      await session.wait(ms, message === undefined ? undefined : { reason: 'back-off', message });
      return !session.signal.aborted;
    },
  });
  // The token of `gh` is in no variable.
  session.keepSecret({ [PUSH_TOKEN]: token });

  // A credential helper may have relied on a variable that is now withheld.
  const isWithheld = Object.values(session.withheld).some((value) => value?.trim() === token);
  const isForHost = urls.every((url) => URL.canParse(url) && /^https?:/.test(url) && new URL(url).hostname === host);
  return { forge, pushing: isWithheld && isForHost ? { ...repo, env: { [PUSH_TOKEN]: token, ...repo.env } } : repo };
}
