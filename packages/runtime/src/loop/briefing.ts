import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Refusal } from '../events.js';
import type { Phase } from '../plan/plan.js';
import type { CoderBriefing } from '../roles/prompts/coder.js';
import { contextSnapshot } from '../roles/prompts/context.js';
import type { Briefing } from '../roles/prompts/sections.js';
import type { PlanStore } from '../state/store.js';
import type { Entry } from '../state/entries.js';
import { readFeedback } from '../state/local/feedback.js';
import { lessonsForPrompt } from '../state/lessons.js';
import { digest } from '../state/local/folders.js';
import { CLOSING_KEY, historyOf } from '../state/progress.js';
import { readIfPresent, relativePath } from '../text/files.js';
import { slug } from '../text/words.js';
import { fromWorkspace, workspacePaths } from './checks.js';
import type { Lane, Loop } from './context.js';

/** As much of a loop and a lane as a prompt needs, which a dry run can supply too. */
export interface Scene {
  loop: Pick<
    Loop,
    'mode' | 'settings' | 'project' | 'stack' | 'systemPrompt' | 'folder' | 'tally' | 'clock' | 'redactor'
  >;
  lane: Pick<Lane, 'cwd' | 'workspace' | 'base' | 'attempt' | 'constraints'> & { site: { store: PlanStore } };
  phase: Phase;
}

export function briefingOf({ loop, lane, phase }: Scene): Briefing {
  const { store } = lane.site;
  const { plan, scratchpad } = store.layout;
  const shown = (path: string): string => fromWorkspace(lane.workspace, [path]).join();
  return {
    planPath: plan && shown(plan),
    phase,
    total: store.state.plan.phases.length,
    stack: loop.stack,
    context: store.context?.replace(/^# .*\n+/, ''),
    lessons: lessonsForPrompt(store.state.lessons),
    scratchpad:
      scratchpad === undefined
        ? undefined
        : { path: shown(scratchpad), text: readIfPresent(resolve(store.root, scratchpad))?.toString() ?? '' },
    specs: loop.settings.specs === undefined ? [] : filesIn(lane.cwd, loop.settings.specs),
  };
}

export function coderBriefingOf(scene: Scene): Omit<CoderBriefing, 'advice' | 'notes'> {
  const { loop, lane } = scene;
  const { settings } = loop;
  const { progress } = lane.site.store.state;
  const { survey, red } = lane.base;
  const refusals = refusalsOf(scene);
  return {
    ...briefingOf(scene),
    progress: settings.carryContext === 'off' ? { ...progress, logs: [], results: {} } : progress,
    commands: settings.verify ? [...survey.commands, ...scene.phase.verify] : [],
    needsChecks: loop.mode === 'plan' && settings.verify && survey.ownChecks.length === 0,
    attempt: workspacePaths(lane, lane.attempt?.files ?? []),
    refusals,
    red: refusals.length > 0 ? [] : red,
    carried: settings.carryContext === 'off' ? undefined : (loop.tally.carried ?? progress.carried),
    promise: settings.promise,
    blockedPhrase: settings.blockedPhrase,
    rules: loop.systemPrompt === undefined || settings.systemPromptMode === 'append',
  };
}

/** Why the phase's last attempt was refused. On another machine only the committed summary is known. */
export function refusalsOf(scene: Scene): Refusal[] {
  const { loop, lane, phase } = scene;
  const { progress } = lane.site.store.state;
  const summary = historyOf(progress, phase.key)?.refusal;
  const latest =
    summary === undefined ? [] : (readFeedback(loop.folder, phase.key) ?? [{ rule: 'earlier', message: summary }]);
  if (phase.key !== CLOSING_KEY || !progress.rejections?.unanswered) return latest;
  // A repair that was refused in its turn must still answer the architect.
  const findings = findingsOf(scene);
  return [...findings, ...latest.filter(({ message }) => message !== findings[0]?.message)];
}

/** Where the architect's findings are kept in full. */
export const FINDINGS_KEY = '(the final review)';

/** Why the architect last withheld its approval. */
export function findingsOf({ loop, lane }: Omit<Scene, 'phase'>): Refusal[] {
  const message = lane.site.store.state.progress.rejections?.findings;
  if (message === undefined) return [];
  const full = readFeedback(loop.folder, FINDINGS_KEY);
  return full?.[0]?.message === message ? full : [{ rule: 'architect', message }];
}

/** A new context snapshot, where the plan has none for its present goal. */
export function contextEntry({ loop, lane }: Omit<Scene, 'phase'>): Entry | undefined {
  const { store } = lane.site;
  const { plan, progress } = store.state;
  const goal = digest(`${plan.title}\n${plan.goal}`);
  if (loop.mode === 'prompt' || (progress.context?.goal === goal && store.context !== undefined)) return undefined;
  const constraints = lane.constraints && JSON.stringify(lane.constraints);
  const facts = contextSnapshot({ plan, graph: lane.base.survey.graph, project: loop.project, constraints });
  const timestamp = new Date(loop.clock.now()).toISOString().replace(/[-:]|\.\d+/g, '');
  const file = `${slug(loop.redactor.text(plan.title))}-${timestamp}.md`;
  const text = `# Context snapshot (format 1)\n\n${loop.redactor.text(facts)}`;
  return { kind: 'context', file, goal, text, replaces: progress.context?.goal === goal };
}

function filesIn(cwd: string, folder: string): string[] {
  if (!existsSync(resolve(cwd, folder))) return [];
  return readdirSync(resolve(cwd, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relativePath(cwd, join(entry.parentPath, entry.name)))
    .sort();
}
