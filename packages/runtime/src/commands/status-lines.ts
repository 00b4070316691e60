/** `ralph status` in words. */
import { posix } from 'node:path';
import { initCommand } from '../checks/nx/workspace.js';
import { dotted, duration, spending } from '../output/figures.js';
import { isOpen } from '../plan/plan.js';
import { countGrades, gradesText } from '../proof.js';
import { progressOf, type Running } from '../record/model.js';
import { count, oneLine } from '../text/words.js';
import { findWorkspace, type Selection } from '../workspace/workspace.js';
import { campaignLines, wholeCampaignLines } from './campaign/status.js';
import type { LoopStatus, Status } from './status.js';

/** Of a long plan, this many phases around the first open one. */
const MOST_PHASES = 12;

export function statusText({ loops, prompt, campaigns = [] }: Status, selection?: Selection): string {
  const isSummed = ({ plan, state, interrupted, lastFailure }: LoopStatus): boolean =>
    loops.length > 1 &&
    (state === 'closed' || state === 'open') &&
    !lastFailure &&
    !interrupted &&
    campaigns.some(({ folder }) => posix.dirname(plan) === folder);
  const parts = [
    ...campaigns.map((campaign) => wholeCampaignLines(campaign).join('\n')),
    ...loops.filter((loop) => !isSummed(loop)).map((loop) => describe(loop, loops.length === 1).join('\n')),
    ...(prompt ? [`A prompt is running: process ${prompt.pid}, since ${prompt.since}.`] : []),
  ];
  return parts.join('\n\n') || `There is no plan here. "${initCommand(findWorkspace(selection).nxRoot)}" starts one.`;
}

function describe(loop: LoopStatus, inFull: boolean): string[] {
  const { phases, running, stop, lastFailure, consecutiveFailures: failures } = loop;
  const name = loop.project ? `${loop.project} (${loop.plan})` : loop.plan;
  if (loop.error) return [`${name}: ${loop.state}`];
  const figures = dotted(
    `${loop.phasesDone} of ${count(progressOf(loop).total, 'phase')} done`,
    `iteration ${loop.iteration}`,
    spending(loop.usage ?? undefined),
  );
  const grades = countGrades(phases.map(({ proof }) => proof ?? undefined));
  const details = [
    grades && gradesText(grades),
    ...(running ? runningLines(running) : []),
    loop.interrupted && 'a run was killed; the next one recovers its work',
    stop &&
      !loop.pauseReason &&
      `last run: ${stop.outcome}. ${stop.question ? `The agent asks: ${oneLine(stop.question, 2000)}` : oneLine(stop.message, 500)}`,
    loop.pauseReason && `${running ? 'pausing' : 'paused'}: ${oneLine(loop.pauseReason)}`,
    loop.flaky.length > 0 && `flaky: ${oneLine(loop.flaky.join(', '), 500)}`,
    lastFailure && `last failure${failures > 1 ? ` (${failures} in a row)` : ''}: ${oneLine(lastFailure.summary)}`,
  ];
  const lines = [
    figures,
    ...details,
    ...campaignLines(loop.plan, loop.campaign, inFull),
    ...phaseLines(loop, inFull),
  ].filter(Boolean);
  const verdict = loop.knownFailures.length > 0 ? ', with known failures' : loop.verified ? ', verified' : '';
  return [`${name}: ${loop.state}${verdict}`, ...lines.map((line) => `  ${line}`)];
}

function runningLines({ pid, since, elapsedMs, usage, step, lanes }: Running): string[] {
  return [
    dotted(`process ${pid}, since ${since}`, duration(elapsedMs), spending(usage ?? undefined), step ?? ''),
    ...lanes.map(({ iteration, roles, step: own, folder }) =>
      dotted(iteration !== null && `iteration ${iteration}`, roles.join(', '), own ?? '', `in ${oneLine(folder, 500)}`),
    ),
  ];
}

function phaseLines({ phases, running }: LoopStatus, inFull: boolean): string[] {
  const firstOpen = phases.findIndex(isOpen);
  const lines = phases.map(({ id, title, done, optional, proof }, at) => {
    const mark = done ? '✓' : running?.phases.includes(id) ? '▸' : '·';
    return `${mark} ${at + 1}. ${oneLine(title, 100)}${optional ? ' (optional)' : ''}${proof ? ` · ${proof}` : ''}`;
  });
  if (!inFull) {
    const active = lines.filter((line) => line.startsWith('▸'));
    return active.length > 0 ? active : lines.filter((_, at) => at === firstOpen);
  }
  const from = Math.max(0, Math.min(firstOpen - 2, lines.length - MOST_PHASES));
  const shown = lines.slice(from, from + MOST_PHASES);
  const rest = lines.length - shown.length;
  return rest > 0 ? [...shown, `… and ${rest} more; --json lists all`] : shown;
}
