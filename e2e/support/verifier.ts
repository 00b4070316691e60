import type { CheckResult } from '../../packages/runtime/src/events.js';
import { resolveOptions } from '../../packages/runtime/src/options/resolve.js';
import { Verifier } from '../../packages/runtime/src/checks/create.js';
import type { VerifierSetup, VerifyRequest } from '../../packages/runtime/src/checks/verifier.js';
import { DIRECT } from '../../packages/runtime/src/process/start.js';
import type { Workspace } from './nx.js';

/** A verifier for the project `app`, and its first survey, against which `verify` works. */
export async function verifierOf(workspace: Workspace, setup: Partial<VerifierSetup> & { options?: object } = {}) {
  const { settings } = resolveOptions([{ source: 'flag', values: { ...setup.options } }], 'plan');
  const { root, env } = workspace;
  const verifier = new Verifier({ root, env, launcher: DIRECT, nx: true, project: 'app', settings, ...setup });
  const survey = await verifier.survey();
  const signal = new AbortController().signal;
  return {
    verifier,
    survey,
    verify: (files: string[], request: Partial<VerifyRequest> = {}) =>
      verifier.verify({ scope: 'change', files, survey, signal, ...request }),
  };
}

export function statuses(results: CheckResult[]): Record<string, string> {
  return Object.fromEntries(results.map(({ name, status }) => [name, status]));
}
