import { RalphError } from '../errors.js';
import { widthOf } from '../output/terminal.js';
import { followPhases } from '../plan/follow.js';
import { isFinished, type Plan } from '../plan/plan.js';
import { DEFAULT_TAG } from '../plan/reading.js';
import { isRecord, parseJson, schemaTest } from '../text/json.js';
import type { Failure } from './failure.generated.js';
import failureSchema from './failure.schema.json' with { type: 'json' };
import { digest } from './local/folders.js';
import type { PhaseHistory, Progress } from './progress.generated.js';
import progressSchema from './progress.schema.json' with { type: 'json' };
import { fromLaterRelease } from './stored.js';
import { listSome } from '../text/words.js';

/** The key of the work after the last phase. */
export const CLOSING_KEY = '(closing the plan)';

const LINE_WIDTH = 80;
const TEXT_LIST = /^(.*\[)\n((?: +".*\n)+) *(\],?)$/gm;

// A key that is missing gets its first value.
const fitsProgress = schemaTest({ ...progressSchema, required: [] });
const fitsFailure = schemaTest({ ...failureSchema, required: [] });

export function newProgress(now: Date): Progress {
  return {
    version: '1.2',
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
export function parseProgress(bytes: Buffer | undefined, path: string): { progress: Progress; fault?: string } {
  const fresh = newProgress(new Date());
  if (!bytes) return { progress: fresh };
  const found = readObject(bytes, path);
  if (typeof found === 'string') return { progress: fresh, fault: `is damaged (${found})` };
  const ours = found.generator === fresh.generator;
  if (ours && Number.parseFloat(String(found.version)) >= 2) throw fromLaterRelease(path, found.version);

  const { version, generator, ...stored } = found;
  const { fitting, misfits } = sortKeys(stored, fitsProgress);
  const progress = { ...fresh, ...fitting };
  if (!ours) return { progress, fault: 'was written by another tool' };
  return misfits.length > 0 ? { progress, fault: `is damaged (${misfits.join(', ')})` } : { progress };
}

export function parseFailure(bytes: Buffer | undefined, path: string): Failure | undefined {
  const found = bytes && readObject(bytes, path);
  if (!isRecord(found)) return undefined;
  if (typeof found.version === 'number' && found.version > 1) throw fromLaterRelease(path, found.version);
  const none = { consecutiveFailures: 0, lastFailureSummary: null, lastFailureRunUrl: null, lastFailureAt: null };
  return { version: 1, ...none, ...sortKeys(found, fitsFailure).fitting };
}

/** Brings the history in line with the plan, whose phases may have been added, moved, reworded or unticked. */
export function alignWithPlan(progress: Progress, plan: Plan): Progress {
  const known = followPhases(progress.phases, plan.phases);
  const phases = plan.phases.map(({ id, key, title, done }, at): PhaseHistory => {
    const history = known[at];
    if (history?.id === id && history.key === key && history.title === title && history.done === done) return history;
    const stale = done
      ? history?.carried !== undefined && { carried: undefined }
      : history?.proof && { proof: undefined };
    return { ...history, id, key, title, done, ...stale };
  });
  const { tag = DEFAULT_TAG } = plan.source;
  const aligned = {
    ...progress,
    phases,
    completed_phases: phases.filter(({ done }) => done).map(({ id }) => id),
    ...(tag !== (progress.plan_tag ?? DEFAULT_TAG) && { plan_tag: tag }),
  };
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

/** As Prettier writes it by default, so that a format check passes: a list of texts is on one line where that fits. */
export function formatJson(value: unknown): string {
  const text = JSON.stringify(value, null, 2).replace(TEXT_LIST, (list, start: string, items: string, end: string) => {
    const line = `${start}${items.trim().replace(/\n +/g, ' ')}${end}`;
    return widthOf(line) <= LINE_WIDTH ? line : list;
  });
  return `${text}\n`;
}

/** Tests each key by itself, so that one damaged key does not cost the others. */
function sortKeys(found: object, fits: (value: unknown) => boolean): { fitting: object; misfits: string[] } {
  const entries = Object.entries(found);
  const misfits = entries.filter(([key, value]) => !fits({ [key]: value })).map(([key]) => key);
  return { fitting: Object.fromEntries(entries.filter(([key]) => !misfits.includes(key))), misfits };
}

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

/** What is said of a plan that closed with checks that were allowed to fail. */
export function knownFailuresText(names: readonly string[]): string {
  return `These known failures remain, and no other: ${listSome(names)}`;
}

/**
 * Whether a plan was written over the one that `progress` tells of. One that keeps a ticked phase of the old, or all
 * of its phases, is the old one edited. Two plans may well share a phase such as "Update the docs".
 */
export function isNewPlan(progress: Progress, plan: Plan): boolean {
  if (progress.phases.length === 0 || isFinished(plan)) return false;
  const wasClosed = progress.closing?.done ?? progress.verification_passed;
  const hasNewGoal = progress.context !== undefined && progress.context.goal !== goalDigestOf(plan);
  if (!wasClosed && !hasNewGoal) return false;

  const earlier = followPhases(progress.phases, plan.phases);
  if (plan.phases.some(({ done }, at) => done && earlier[at])) return false;
  const titles = new Set(plan.phases.map(({ title }) => title));
  const kept = progress.phases.filter(({ title }) => titles.has(title));
  if (wasClosed) return kept.length < progress.phases.length;
  // An open plan is often reworded, so nothing of it may be left. Ids such as US-001 are in every plan.
  return kept.length === 0 && plan.phases.every(({ key }, at) => !earlier[at] || earlier[at].key === key);
}

export function goalDigestOf({ title, goal }: Plan): string {
  return digest(`${title}\n${goal}`);
}
