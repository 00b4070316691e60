import type { CheckResult, Stop } from '../events.js';
import type { Denied } from '../process/start.js';
import { oneLine } from '../text/words.js';

/** Marks a failure whose output names something that the sandbox denied. A denial that it got over does not count. */
export function withDenial(result: CheckResult, denials: readonly Denied[]): CheckResult {
  const found = result.status === 'failed' && denials.find(({ sign }) => result.output?.includes(sign));
  return found ? { ...result, denied: { what: found.what, remedy: found.remedy } } : result;
}

/** Where nothing but the sandbox keeps checks from passing, no agent can help. `failures` are those that bar the work. */
export function stopForDenial(failures: readonly CheckResult[]): Stop | undefined {
  const failed = failures.filter(({ status }) => status === 'failed');
  const [first] = failed;
  if (!first?.denied || !failed.every(({ denied }) => denied)) return undefined;
  const message = `${oneLine(first.name)} failed because the sandbox did not let it ${first.denied.what}.`;
  return { outcome: 'blocked', message, remedy: `${first.denied.remedy} Then run again.` };
}
