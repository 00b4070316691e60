import { messageObjection } from '../git/commit.js';
import type { Repo } from '../git/git.js';

type Hooks = Parameters<typeof messageObjection>[2];

/** The first of some messages that the commit-msg hook accepts. Without a hook, that is the first of all. */
export async function firstAccepted(
  repo: Repo,
  messages: readonly string[],
  hooks: Hooks,
): Promise<string | undefined> {
  for (const message of messages) {
    if ((await messageObjection(repo, message, hooks)) === undefined) return message;
  }
  return undefined;
}

/** The same, but the last is taken untried. */
export async function bestMessage(repo: Repo, messages: readonly string[], hooks: Hooks): Promise<string> {
  return (await firstAccepted(repo, messages.slice(0, -1), hooks)) ?? messages.at(-1) ?? '';
}
