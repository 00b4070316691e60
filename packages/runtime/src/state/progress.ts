import { RalphError } from '../errors.js';
import { followPhases } from '../plan/follow.js';
import { isFinished } from '../plan/order.js';
import type { Plan } from '../plan/plan.js';
import { isRecord, parseJson } from '../text/json.js';
import type { Failure } from './failure.generated.js';
import type { PhaseHistory, Progress } from './progress.generated.js';
import { fromLaterRelease } from './stored.js';

/** The key of the work after the last phase. */
export const CLOSING_KEY = '(closing the plan)';

export function newProgress(now: Date): Progress {
  return {
    version: '1.1',
    generator: 'nx-ralph',
    created_at: now.toISOString(),
    iteration: 0,
    phases: [],
    completed_phases: [],
    logs: [],
    last_commit: null,
    verification_passed: false,
    auto_improve_counter: 0,
    settings: { max_iterations: 200, subagent_parallel: true, self_critique_enabled: true },
  };
}

/** Reads progress.json. Of a damaged file, or another tool's, it takes what fits and names the `fault`. */
export function parseProgress(
  bytes: Buffer | undefined,
  path: string,
  now: Date,
): { progress: Progress; fault?: string } {
  const fresh = newProgress(now);
  if (!bytes) return { progress: fresh };
  const found = readObject(bytes, path);
  if (typeof found === 'string') return { progress: fresh, fault: `is damaged (${found})` };
  const ours = found.generator === fresh.generator;
  if (ours && Number.parseFloat(String(found.version)) >= 2) throw fromLaterRelease(path, found.version);

  const misfits = Object.keys(SHAPES).filter((key) => key in found && !SHAPES[key]?.(found[key]));
  const fitting = Object.fromEntries(Object.entries(found).filter(([key]) => !misfits.includes(key)));
  const progress = { ...fresh, ...fitting, version: fresh.version, generator: fresh.generator };
  if (!ours) return { progress, fault: 'was written by another tool' };
  return misfits.length > 0 ? { progress, fault: `is damaged (${misfits.join(', ')})` } : { progress };
}

export function parseFailure(bytes: Buffer | undefined, path: string): Failure | undefined {
  const found = bytes && readObject(bytes, path);
  if (!isRecord(found)) return undefined;
  if (typeof found.version === 'number' && found.version > 1) throw fromLaterRelease(path, found.version);
  const text = (value: unknown): string | null => (typeof value === 'string' ? value : null);
  return {
    ...found,
    version: 1,
    consecutiveFailures: isCount(found.consecutiveFailures) ? found.consecutiveFailures : 0,
    lastFailureSummary: text(found.lastFailureSummary),
    lastFailureRunUrl: text(found.lastFailureRunUrl),
    lastFailureAt: text(found.lastFailureAt),
  };
}

/** Brings the history in line with the plan, whose phases may have been added, moved, reworded or unticked. */
export function alignWithPlan(progress: Progress, plan: Plan): Progress {
  const known = followPhases(progress.phases, plan.phases);
  const phases = plan.phases.map(({ id, key, title, done }, at): PhaseHistory => {
    const history = known[at];
    const same = history?.id === id && history.key === key && history.title === title && history.done === done;
    return same
      ? history
      : { ...history, id, key, title, done, ...(done && history?.carried !== undefined && { carried: undefined }) };
  });
  const aligned = { ...progress, phases, completed_phases: phases.filter(({ done }) => done).map(({ id }) => id) };
  if (isFinished(plan)) return aligned;
  return { ...aligned, verification_passed: false, closing: progress.closing && { ...progress.closing, done: false } };
}

export function historyOf(progress: Progress, key: string): PhaseHistory | undefined {
  return key === CLOSING_KEY ? progress.closing : progress.phases.find((phase) => phase.key === key);
}

/** Nothing is left to do: Ralph closed the plan, or never had a hand in it. */
export function isClosed(progress: Progress, plan: Plan): boolean {
  return isFinished(plan) && (progress.closing?.done ?? (progress.verification_passed || progress.iteration === 0));
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isText = (value: unknown): boolean => typeof value === 'string';
const hasTexts =
  (...keys: string[]) =>
  (value: unknown): boolean =>
    isRecord(value) && keys.every((key) => isText(value[key]));
const listOf =
  (fits: (item: unknown) => boolean) =>
  (value: unknown): boolean =>
    Array.isArray(value) && value.every(fits);
const isHistory = (value: unknown): boolean =>
  isRecord(value) && hasTexts('id', 'key', 'title')(value) && COUNTS.every((key) => isCount(value[key] ?? 0));
const COUNTS = ['iterations', 'tries', 'refused'];
const SWITCHES = ['subagent_parallel', 'self_critique_enabled'];

/** What the loop relies on in each key. */
const SHAPES: Record<string, (value: unknown) => boolean> = {
  created_at: isText,
  iteration: isCount,
  auto_improve_counter: isCount,
  verification_passed: (value) => typeof value === 'boolean',
  phases: listOf(isHistory),
  logs: listOf(hasTexts('title', 'result', 'detail')),
  settings: (value) => isRecord(value) && SWITCHES.every((key) => typeof (value[key] ?? true) === 'boolean'),
  closing: hasTexts('key'),
  results: isRecord,
  usage: isRecord,
  carried: isText,
  paused: hasTexts('reason'),
  approval: hasTexts('content'),
  rejections: hasTexts('tier'),
  context: hasTexts('file', 'goal'),
};

/** The object in a file, or why there is none. */
function readObject(bytes: Buffer, path: string): Record<string, unknown> | string {
  try {
    const value = parseJson(bytes, path);
    return isRecord(value) ? value : 'no JSON object';
  } catch (error) {
    if (error instanceof RalphError) return `line ${error.message.slice(path.length + 1, -1)}`;
    if (error instanceof RangeError) return 'nested too deep';
    throw error;
  }
}
