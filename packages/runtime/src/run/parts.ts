import { resolve } from 'node:path';
import { addUsage, EXIT_CODES, type Outcome, type RunResult } from '../events.js';
import { isPlanBranch } from '../deliver/forge/branches.js';
import { tryGitPatiently, type Repo } from '../git/git.js';
import { readHead, type Head } from '../git/head.js';
import { findRepo } from '../git/repo.js';
import { readOptions } from '../options/environment.js';
import type { RunRequest } from '../session/request.js';
import { partsIn } from '../workspace/parts.js';
import { unlessRefused } from '../errors.js';

/** Any other ending is one plan's own trouble, which holds up no other. */
const ENDS_ALL: readonly Outcome[] = ['cancelled', 'max-phases', 'budget', 'timeout', 'agent-error'];

/** Where `plan` names the folder of a split campaign, runs its plans one after another. Otherwise it runs the one. */
export async function runParts(
  request: RunRequest,
  runOne: (request: RunRequest, onStart?: () => Promise<unknown>) => Promise<RunResult>,
): Promise<RunResult> {
  const folder = request.prompt === undefined ? request.options?.plan : undefined;
  const given = folder === undefined ? undefined : unlessRefused(() => readOptions(request));
  const root = given && folder && resolve(given.cwd, folder);
  const parts = (root && unlessRefused(() => partsIn(root, '.'))) || [];
  const repo = root && parts.length > 0 ? findRepo(root, request.env ?? process.env) : undefined;
  const start = repo && (await readHead(repo));
  const goBack = async (): Promise<string | undefined> => repo && start && returnTo(repo, start);
  const { maxPhases = 0, maxCost = 0 } = given?.settings ?? {};

  let sum: RunResult | undefined;
  for (const { path } of parts) {
    const [phases, cost] = [maxPhases - (sum?.phasesFinished ?? 0), maxCost - (sum?.usage?.costUsd ?? 0)];
    if (sum && maxPhases > 0 && phases <= 0) return { ...sum, verified: false, ...(sum.exitCode === 0 && AT_MOST) };
    if (sum && maxCost > 0 && cost <= 0) return { ...sum, verified: false, ...SPENT };
    const limits = { ...(maxPhases > 0 && { maxPhases: phases }), ...(maxCost > 0 && { maxCost: cost }) };
    const options = { ...request.options, ...limits, plan: `${folder}/${path}` };
    const result = await runOne({ ...request, options }, goBack);
    sum = sum ? together(sum, result) : result;
    const fault = await goBack();
    if (fault) return { ...sum, ...STRANDED, message: `Git cannot switch back to where you were:\n${fault}` };
    if (ENDS_ALL.includes(result.outcome) || request.pauseSignal?.aborted) break;
  }
  return sum ?? runOne(request);
}

/** `--pr` starts each plan on its own branch. Returns what keeps the checkout there, if anything. */
async function returnTo(repo: Repo, { branch, commit = '' }: Head): Promise<string | undefined> {
  const { branch: now = '' } = await readHead(repo);
  if (now === branch || !isPlanBranch(now.replace('refs/heads/', ''))) return undefined;
  const place = branch ? [branch.replace('refs/heads/', '')] : ['--detach', commit];
  const { ok, stderr } = await tryGitPatiently(repo, ['switch', '--quiet', ...place]);
  return ok ? undefined : stderr.trim();
}

const STRANDED = { outcome: 'failed', exitCode: EXIT_CODES.failed, remedy: 'Switch yourself, and run again.' } as const;
const AT_MOST = { outcome: 'max-phases', message: 'Finished as many phases as asked.' } as const;
const SPENT = { outcome: 'budget', exitCode: EXIT_CODES.budget, message: 'The plans have spent --max-cost.' } as const;

/** The first failure speaks for all, or else the first plan that is not done. */
function together(earlier: RunResult, later: RunResult): RunResult {
  const both = [earlier, later];
  const ending = both.find(({ exitCode }) => exitCode !== 0) ?? both.find(({ outcome }) => outcome !== 'done') ?? later;
  return {
    ...ending,
    verified: earlier.verified && later.verified,
    iterations: earlier.iterations + later.iterations,
    phasesFinished: earlier.phasesFinished + later.phasesFinished,
    ms: earlier.ms + later.ms,
    usage: addUsage(earlier.usage, later.usage),
    attempts: [...earlier.attempts, ...later.attempts],
    proof: undefined,
    usageByAgent: undefined,
  };
}
