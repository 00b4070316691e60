import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { RalphError, UsageError } from '../errors.js';
import { GUARD_VARIABLE } from '../process/guarded.js';
import { DIRECT } from '../process/launcher.js';
import { openSandbox, wantedSandbox } from '../sandbox/open.js';
import type { SandboxSettings } from '../sandbox/policy.js';
import type { Session } from '../session/session.js';
import { isInside } from '../text/files.js';
import { shellWord } from '../text/words.js';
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
  const open = (settings: SandboxSettings | undefined): Promise<RalphError | undefined> =>
    confine(session, workspace, settings).catch((error: unknown) => {
      // The job may yet turn the sandbox off, or be a dry run.
      if (error instanceof RalphError && !(error instanceof UsageError) && !expected?.isAskedFor) return error;
      throw error;
    });
  let fault = expected && (await open(expected));
  let job = await read();
  const settled = job.settings.sandbox ? job.settings : undefined;
  if (!isDeepStrictEqual(listsOf(expected), listsOf(settled))) {
    fault = await open(settled);
    if (!fault) job = await read(job.graph);
  }
  if (fault && !job.settings.dryRun) throw fault;
  if (fault) session.warn(`A run would stop here. ${fault.message} ${fault.remedy}`);
  if (settled) refuseClosedScratchpad(job);
  if (settled && !settled.dryRun) {
    const widen = '--sandbox-write, --sandbox-host and --sandbox-env allow more';
    session.say('info', `The sandbox is on. --dry-run shows what it allows; ${widen}.`);
  }
  if (settled && job.request.agent)
    session.warn('An agent of your own is confined only in what it starts through the launcher of its request.');
  if (!settled && forgoesMutants(job))
    session.say(
      'info',
      'The sandbox is off, so no mutants are tried. --proof-budget=2m runs them with all your rights.',
    );
  return job;
}

async function confine(
  session: Session,
  workspace: Workspace,
  settings: SandboxSettings | undefined,
): Promise<undefined> {
  await session.launcher.sandbox?.close();
  session.launcher = DIRECT;
  const launcher = settings && (await openSandbox(workspace, settings, session.env, session.warn));
  session.launcher = launcher ?? DIRECT;
  Object.assign(session.env, { [GUARD_VARIABLE]: launcher?.env[GUARD_VARIABLE] });
}

/** A file in the tree can name the scratchpad, so that alone must not widen the sandbox. */
function refuseClosedScratchpad({ workspace: { root, cwd }, store, settings, request }: Job): void {
  const file = resolve(root, store.layout.scratchpad ?? '');
  const named = settings.sandboxWrite.map((path) => resolve(cwd, path.replace(/^~(?=$|\/)/, request.env.HOME ?? '~')));
  if ([root, ...named].some((folder) => isInside(folder, file))) return;
  throw new UsageError(
    `The scratchpad ${file} lies outside the repository, where the sandbox lets no agent write.`,
    `Add --sandbox-write=${shellWord(dirname(file))}, or keep the file in the repository.`,
  );
}

function forgoesMutants({ settings: { proof }, origins, roles }: Job): boolean {
  const hasUse = proof === 'require' || (proof === 'report' && (roles.has('tester') || roles.has('reviewer')));
  return hasUse && origins.proofBudget?.source === 'default';
}

function listsOf(settings: SandboxSettings | undefined): unknown {
  const names = ['sandboxHost', 'sandboxWrite', 'sandboxHide', 'sandboxEnv', 'checkpointFile'] as const;
  return settings && names.map((name) => settings[name]);
}
