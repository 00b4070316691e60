import { isDeepStrictEqual } from 'node:util';
import { hasHook } from '../git/hooks.js';
import { GUARD_VARIABLE } from '../process/guarded.js';
import { DIRECT } from '../process/launcher.js';
import { hasDaemon } from '../sandbox/nx.js';
import { openSandbox, wantedSandbox } from '../sandbox/open.js';
import type { SandboxSettings } from '../sandbox/policy.js';
import type { Session } from '../session/session.js';
import type { Job, JobRequest } from '../workspace/job.js';
import { workspaceAt, type Workspace } from '../workspace/workspace.js';

/**
 * Reads a job, and gives the session the sandbox that its options ask for. Reading loads the workspace's
 * configuration, so the sandbox is opened first, and opened anew where the settled options turn out to differ.
 */
export async function readConfined(
  session: Session,
  { cwd, options }: JobRequest,
  read: (known?: Job['graph']) => Promise<Job>,
): Promise<Job> {
  const workspace = workspaceAt(cwd, options, session.env);
  const expected = wantedSandbox(workspace, options);
  if (expected) await confine(session, workspace, expected);
  let job = await read();
  const settled = job.settings.sandbox ? job.settings : undefined;
  if (!isDeepStrictEqual(listsOf(expected), listsOf(settled))) {
    await confine(session, workspace, settled);
    job = await read(job.graph);
  }
  if (settled && !settled.dryRun) {
    const widen = '--sandbox-write, --sandbox-host and --sandbox-env allow more';
    session.say('info', `The sandbox is on. --dry-run shows what it allows; ${widen}.`);
  }
  if (settled) (await gapsOf(job)).forEach(session.warn);
  return job;
}

async function confine(session: Session, workspace: Workspace, settings: SandboxSettings | undefined): Promise<void> {
  await session.launcher.sandbox?.close();
  const launcher = settings && (await openSandbox(workspace, settings, session.env, session.warn));
  session.launcher = launcher ?? DIRECT;
  Object.assign(session.env, { [GUARD_VARIABLE]: launcher?.env[GUARD_VARIABLE] });
}

function listsOf(settings: SandboxSettings | undefined): unknown {
  const names = ['sandboxHost', 'sandboxWrite', 'sandboxHide', 'sandboxEnv', 'checkpointFile'] as const;
  return settings && names.map((name) => settings[name]);
}

/** What the user may expect of the sandbox, and does not get. */
async function gapsOf({ workspace: { nxRoot, repo }, settings, request }: Job): Promise<string[]> {
  const isWatched = nxRoot !== undefined && !settings.worktree && hasDaemon(nxRoot, request.env);
  const skipsHook = settings.push && repo !== undefined && (await hasHook(repo, 'pre-push'));
  return [
    isWatched &&
      'An Nx daemon watches this tree from outside the sandbox, and will run the configuration files that the agent edits. Use --worktree, or run "nx daemon --stop" and set NX_DAEMON=false.',
    skipsHook && 'Pushes happen outside the sandbox, so the pre-push hook will not run.',
    request.agent && 'An agent of your own is confined only in what it starts through the launcher of its request.',
  ].filter((gap) => typeof gap === 'string');
}
