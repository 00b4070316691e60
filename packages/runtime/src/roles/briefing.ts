import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Refusal } from '../events.js';
import type { Entry } from '../record/entries.js';
import { answered, withNotes } from '../record/exchanges.js';
import { lessonsForPrompt } from '../record/lessons.js';
import { readFeedback } from '../record/local/feedback.js';
import { goalDigestOf } from '../record/new-plan.js';
import type { Progress } from '../record/progress.generated.js';
import { historyOf } from '../record/progress.js';
import { readText, relativePath } from '../text/files.js';
import { fingerprint } from '../text/fingerprint.js';
import { slug } from '../text/words.js';
import type { Lane } from '../trees/lane.js';
import { offersCheck, type Iteration } from '../work/iteration.js';
import { contextForPrompt, contextSnapshot, withProject } from './prompts/context.js';
import type { Briefing, Remark, Terms } from './prompts/sections.js';

const MOST_REMARKS = 6;
const GUIDES = ['CONTRIBUTING.md', '.github/CONTRIBUTING.md', 'docs/CONTRIBUTING.md'];

export function briefingOf(iteration: Iteration): Briefing {
  const { job, lane, assignment } = iteration;
  const { store } = lane.copy;
  const { plan, scratchpad } = store.layout;
  const { graph } = lane.base.survey;
  const project = graph?.get(assignment.project ?? '');
  // One outside the repository has no copy in the work tree.
  const notes =
    scratchpad && (scratchpad.startsWith('../') ? resolve(job.workspace.root, scratchpad) : lane.local(scratchpad));
  return {
    planPath: plan && lane.local(plan),
    assignment,
    stack: job.stack,
    context:
      store.context && contextForPrompt(graph && project ? withProject(store.context, graph, project) : store.context),
    lessons: lessonsForPrompt(store.state.lessons),
    scratchpad: notes === undefined ? undefined : { path: notes, text: readText(resolve(lane.cwd, notes)) },
    specs: job.settings.specs === undefined ? [] : filesIn(lane.cwd, job.settings.specs),
    terms: termsOf(iteration),
    sandbox: iteration.session.launcher.sandbox?.briefing(),
    commands: offersCheck(iteration) ? [...lane.base.survey.commands, ...assignment.verify] : undefined,
    guide: GUIDES.map(lane.local).find((path) => existsSync(join(lane.cwd, path))),
  };
}

function termsOf(iteration: Iteration): Terms {
  const { session, job, lane, assignment, userNotes } = iteration;
  const { progress } = lane.copy.store.state;
  const finished = new Set(assignment.finished().map(({ key }) => key));
  const decided = progress.phases.flatMap(({ key, exchanges }) => (finished.has(key) && answered(exchanges)) || []);
  const own = withNotes(historyOf(progress, assignment.ref.key)?.exchanges, userNotes.tell()) ?? [];
  const exchanges = [...decided, ...own];
  const standing = progress.standingNotes?.filter((text) => !exchanges.some(({ note }) => note === text)) ?? [];
  return {
    exchanges: [...standing.map((note) => ({ note })), ...exchanges],
    allow: assignment.allow,
    needsProof: job.settings.proof === 'require' && assignment.isGraded && !assignment.allow.noProof,
    knownFailing: job.settings.knownFailing,
    flaky: [...new Set([...(progress.flaky ?? []), ...session.flaky])],
  };
}

/** What a role may know of earlier iterations. Phases that run side by side hear nothing of each other's words. */
export function historyFor({ job, lane, assignment }: Iteration): Pick<Progress, 'logs' | 'results' | 'carried'> {
  const { progress } = lane.copy.store.state;
  const { key } = assignment.ref;
  const own = historyOf(progress, key)?.carried;
  if (job.settings.concurrency === 1) return { ...progress, carried: own ?? progress.carried ?? job.request.carried };
  const logs = progress.logs.map((log) => (log.key === key ? log : { ...log, detail: '' }));
  return { logs, results: progress.results, carried: own };
}

/** Why the last attempt was refused. On another machine only the committed summary is known. */
export function refusalsOf({ job, lane, assignment }: Iteration): Refusal[] {
  const { progress } = lane.copy.store.state;
  const { key } = assignment.ref;
  const summary = historyOf(progress, key)?.refusal;
  const latest =
    summary === undefined ? [] : (readFeedback(job.folder, key) ?? [{ rule: 'earlier', message: summary }]);
  // A repair that was refused in its turn must still answer the architect.
  const findings = assignment.objections();
  return [...findings, ...latest.filter(({ message }) => message !== findings[0]?.message)];
}

/** What the tester and the reviewer said of the phase's refused attempts, and what the coder answered. Oldest first. */
export function remarksOf({ lane: { copy }, assignment }: Iteration): Remark[] {
  const { key } = assignment.ref;
  if (!historyOf(copy.store.state.progress, key)?.iterations) return [];
  const own = copy.store.pastIterations().filter(({ phase }) => fingerprint(phase.key) === fingerprint(key));
  const remarks = own.slice(own.findLastIndex(({ result }) => result === 'completed') + 1).flatMap((record) =>
    record.roles.flatMap(({ role, result, words }) => {
      const isFinding = role === 'tester' ? record.result === 'refused' : role !== 'architect' && result === 'rejected';
      const text = role === 'coder' ? record.summary : isFinding && words;
      return text ? { iteration: record.iteration, role, text } : [];
    }),
  );
  const first = remarks.findIndex(({ role }) => role !== 'coder');
  return first === -1 ? [] : remarks.slice(first).slice(-MOST_REMARKS);
}

/** A new context snapshot, where the plan has none for its present goal. */
export function contextEntry({ session, job, copy: { store }, base }: Lane): Entry | undefined {
  const { plan, progress } = store.state;
  const goal = goalDigestOf(plan);
  if (!job.mode.keepsContext || (progress.context?.goal === goal && store.context !== undefined)) return undefined;
  const constraints = job.constraints && JSON.stringify(job.constraints);
  const facts = contextSnapshot({ plan, graph: base.survey.graph, project: job.project?.name, constraints });
  const file = `${slug(session.redactor.text(plan.title))}-${session.timestamp().replace(/[-:]|\.\d+/g, '')}.md`;
  const text = `# Context snapshot (format 1)\n\n${session.redactor.text(facts)}`;
  return { kind: 'context', file, goal, text, replaces: progress.context?.goal === goal };
}

function filesIn(cwd: string, folder: string): string[] {
  if (!existsSync(resolve(cwd, folder))) return [];
  return readdirSync(resolve(cwd, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relativePath(cwd, join(entry.parentPath, entry.name)))
    .sort();
}
