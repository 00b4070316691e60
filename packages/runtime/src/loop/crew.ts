import type { Refusal, Role, RoleResult } from '../events.js';
import type { Change } from '../git/change.js';
import { isTestPath } from '../guard/tests.js';
import { oraclePrompt } from '../roles/prompts/oracle.js';
import { reviewerPrompt } from '../roles/prompts/reviewer.js';
import { testerPrompt } from '../roles/prompts/tester.js';
import { clip, oneLine } from '../text/words.js';
import { briefingOf, refusalsOf } from './briefing.js';
import { callRole, note, type Answer } from './call.js';
import { fromWorkspace } from './checks.js';
import type { Iteration } from './context.js';
import { diffOf, phaseChange } from './diffs.js';
import { keepHead, takeChange, undoWrites } from './take.js';

export interface Review {
  result: RoleResult['result'];
  refusals: Refusal[];
}

/** The tester adds to a claimed change. Returns the change with its tests, or undefined where the call failed. */
export async function addTests(it: Iteration, change: Change): Promise<Change | undefined> {
  const whole = await phaseChange(it, change);
  // Tests of its own would make a claim with no change look like work.
  if (whole.files.length === 0) return change;
  const work = { diff: await diffOf(it, whole), commands: it.lane.base.survey.commands };
  const isTest = (path: string): boolean => fromWorkspace(it.lane.workspace, [path]).every(isTestPath);
  const tested = await callConfined(it, 'tester', testerPrompt(briefingOf(it), work), change, isTest);
  return tested.result === 'error' ? undefined : tested.change;
}

/** The caller undoes what the reviewer wrote, since the checks may still be running. */
export async function review(it: Iteration, change: Change, cancel?: AbortSignal): Promise<Review> {
  const work = { diff: await diffOf(it, await phaseChange(it, change)), notes: it.record.notes };
  const answer = await callRole(it, 'reviewer', reviewerPrompt(briefingOf(it), work), cancel);
  return { result: answer.result, refusals: objectionsOf('reviewer', answer) };
}

/** The oracle's advice, where it is due. It is asked before an iteration, so that a run that stops spends none. */
export async function consultOracle(it: Iteration): Promise<string | undefined> {
  const { loop, lane } = it;
  const { oracleEvery, oracleOnVerifyFail } = loop.settings;
  if (!loop.roles.has('oracle')) return undefined;
  const refusals = refusalsOf(it);
  const done = it.record.iteration - 1;
  const periodic = oracleEvery > 0 && done > 0 && done % oracleEvery === 0;
  const onFailure = (oracleOnVerifyFail || oracleEvery === 0) && refusals.some(({ rule }) => rule === 'checks');
  if (!periodic && !onFailure) return undefined;

  const change = await lane.site.work();
  const work = {
    progress: lane.site.store.state.progress,
    refusals,
    diff: await diffOf(it, await phaseChange(it, change)),
  };
  const { message } = await callConfined(it, 'oracle', oraclePrompt(briefingOf(it), work), change);
  return clip(message.trim(), 4000);
}

/** Calls a role that may write only what `allowed` accepts. The rest is undone, even where the run is stopping. */
export async function callConfined(
  it: Iteration,
  role: Role,
  prompt: string,
  before: Change,
  allowed?: (path: string) => boolean,
): Promise<Answer & { change: Change }> {
  const answer = await callRole(it, role, prompt).finally(async () => {
    await keepHead(it.lane.site);
    const undone = await undoWrites(it.lane, before.tree, role === 'deslop' ? role : `the ${role}`, allowed);
    if (undone) note(it, undone);
  });
  return { ...answer, change: await takeChange(it) };
}

/** Anything but an approval is an objection, unless the call itself failed or was not wanted any more. */
export function objectionsOf(role: 'reviewer' | 'architect', answer: Answer): Refusal[] {
  const { result, summary = '' } = answer;
  if (result === 'approved' || result === 'error' || result === 'cancelled') return [];
  const what = result === 'rejected' ? 'rejected the work' : 'gave no verdict, which is no approval';
  const body = answer.body.includes(summary) ? answer.body : `${answer.body}\n\n${summary}`.trim();
  const gist = oneLine(body, 600);
  const message = `The ${role} ${what}${gist ? `: ${gist}` : '.'}`;
  return [{ rule: role, message, detail: body.length > 600 ? clip(body, 12_000) : undefined }];
}
