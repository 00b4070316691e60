import { posix } from 'node:path';
import type { CheckResult, Refusal } from '../events.js';
import { pathsOf, type ChangedFile } from '../git/change.js';
import { oneLine } from '../text/words.js';
import { NX_ITSELF, type VerifyRequest } from '../verify/verifier.js';
import type { Lane, Loop } from './context.js';

export interface Verification {
  checks: CheckResult[];
  refusals: Refusal[];
  ms: number;
}

export interface Policy {
  iteration: number;
  /** Failures of the loop's own project don't block. */
  allowFailing?: boolean;
}

/** Runs checks, and says which of their results bar the work. */
export async function runChecks(
  { loop, lane }: { loop: Loop; lane: Lane },
  request: Omit<VerifyRequest, 'signal'>,
  { iteration, allowFailing }: Policy,
): Promise<Verification> {
  const { settings, emit, clock, signal } = loop;
  const { scope, survey, commands = [] } = request;
  if (!settings.verify) return { checks: [], refusals: [], ms: 0 };

  const isExcused = ({ name }: CheckResult): boolean =>
    (settings.knownFailing.includes(name) && name !== NX_ITSELF) ||
    (allowFailing === true && survey.ownChecks.includes(name) && !commands.includes(name));
  const began = clock.now();
  emit({ type: 'verify_start', iteration, scope });
  const results = await lane.verifier.verify({
    ...request,
    signal,
    onFailure: (check) => isExcused(check) || request.onFailure?.(check),
  });
  await lane.site.checkout?.excuseSubmoduleEdits();
  const checks = results.map((check) => (isRed(check) && isExcused(check) ? { ...check, excused: true } : check));
  const refusals = failuresOf(checks.filter(({ excused }) => !excused));
  const ms = clock.now() - began;
  loop.tally.lastChecks = checks;
  emit({ type: 'verify_end', iteration, scope, passed: refusals.length === 0, checks, ms });
  return { checks, refusals, ms };
}

export const NO_CHECKS: Refusal = {
  rule: 'no-checks',
  message: 'No check ran, so nothing shows that the work is right. Add a test target or a test script.',
};

export function isRed({ status }: CheckResult): boolean {
  return status === 'failed' || status === 'skipped';
}

/** One refusal for each red check, those with output first. */
export function failuresOf(checks: readonly CheckResult[]): Refusal[] {
  const named = (status: CheckResult['status'], what: string): Refusal[] =>
    checks
      .filter((check) => check.status === status)
      .map(({ name, output }) => ({ rule: 'checks', message: `${oneLine(name)} ${what}.`, detail: output }));
  return [...named('failed', 'failed'), ...named('skipped', 'could not run, because a task before it failed')];
}

/** Changed files as the checks name them: from the workspace root. */
export function workspacePaths({ workspace }: Pick<Lane, 'workspace'>, files: readonly ChangedFile[]): string[] {
  return fromWorkspace(workspace, pathsOf(files));
}

export function fromWorkspace(workspace: string, paths: readonly string[]): string[] {
  return paths.map((path) => (workspace === '' ? path : posix.relative(`/${workspace}`, `/${path}`)));
}
