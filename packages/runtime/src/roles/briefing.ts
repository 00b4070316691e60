/** What the roles of a run are told. Each part has a limit, so a prompt does not grow with the plan or the run. */
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { dependentsOf, type Project, type ProjectGraph } from '../checks/nx/graph.js';
import type { Role } from '../events.js';
import { pathsOf, type Change } from '../git/change.js';
import { writePatch } from '../git/patch.js';
import type { Phase, Plan } from '../plan/plan.js';
import type { Entry } from '../record/entries.js';
import { answered, withNotes } from '../record/exchanges.js';
import { lessonsForPrompt } from '../record/lessons.js';
import type { Exchange } from '../record/progress.generated.js';
import { goalDigestOf } from '../record/progress.js';
import { readText, relativePath } from '../text/files.js';
import { clip, clipMiddle, listSome, slug } from '../text/words.js';
import { withRewording } from '../trees/history.js';
import type { Lane } from '../trees/lane.js';
import type { Assignment } from '../work/assignment.js';
import { offersCheck, type Iteration } from '../work/iteration.js';
import { bullets, fenced, listSection, opening, paragraphs, section, type Part } from './prompts/sections.js';

const GUIDES = ['CONTRIBUTING.md', '.github/CONTRIBUTING.md', 'docs/CONTRIBUTING.md'];
const LONGEST_FLOW = 30_000;
const LARGEST_INLINE_DIFF = 40_000;
/** In characters. The newest exchange always fits. */
const EXCHANGES_BUDGET = 24_000;

/** Each as a plan writes it after `allow:`, and what it means. */
const ALLOWANCES = [
  ['checkChanges', 'check changes', 'Tests and checks may be changed or removed, as far as the work calls for it.'],
  ['failingChecks', 'failing checks', "The project's own checks may still fail when this work is done."],
  ['noProof', 'no proof', 'This work needs no test that fails without it.'],
] as const;

const FLAKY = 'These have failed and then passed on the same files. Run one again before you look for a cause:';

/** A whole prompt: the role's duty, what every role is told, and then its own parts. */
export function prompt(role: Role, iteration: Iteration, duty: string, ...parts: Part[]): string {
  const { session, job, lane, assignment } = iteration;
  const specs = job.settings.specs === undefined ? [] : filesIn(lane.cwd, job.settings.specs);
  const guide = GUIDES.map(lane.local).find((path) => existsSync(join(lane.cwd, path)));
  const notes = scratchpadOf(iteration);
  return opening(
    { role, stack: job.stack, duty },
    section('What the plan says around this phase', assignment.section),
    contextSection(lane, assignment.project),
    section('Lessons from earlier iterations', bullets(lessonsForPrompt(lane.copy.store.state.lessons), Infinity)),
    section('Specifications', specs.length > 0 && `Read those that concern your work: ${listSome(specs, 100)}`),
    guide && `The project's conventions are in ${guide}.`,
    section('The sandbox', session.launcher.sandbox?.briefing()),
    notes && section(`Scratchpad (${notes})`, clip(readText(resolve(lane.cwd, notes)).trim(), 16_000)),
    ...parts,
  );
}

/** From the workspace root. One outside the repository has no copy in the work tree. */
export function scratchpadOf({ job, lane }: Iteration): string | undefined {
  const { scratchpad } = lane.copy.store.layout;
  return (
    scratchpad && (scratchpad.startsWith('../') ? resolve(job.workspace.root, scratchpad) : lane.local(scratchpad))
  );
}

export function phaseSection({ lane, assignment }: Iteration, { withMeasure = true } = {}): string {
  const { heading, files, measure } = assignment;
  const { plan } = lane.copy.store.layout;
  return section(
    heading,
    phaseText(assignment),
    files.length > 0 && `These files must exist: ${listSome(files, 50)}`,
    withMeasure && measure && `Ralph runs this measure, which must print 0:\n${fenced(measure)}`,
    plan && `The whole plan is in ${lane.local(plan)}.`,
  );
}

/** For the roles that write. */
export function checksSection(iteration: Iteration, ...more: Part[]): string {
  if (!offersCheck(iteration)) return section('Checks', ...more);
  const commands = [...iteration.lane.base.survey.commands, ...iteration.assignment.verify];
  return section(
    'Checks',
    'Run `ralph check` before you finish, and fix what it reports. It prints what Ralph would refuse, and a pass ' +
      'is not run again, so use it in place of the commands themselves. Give it a long timeout. ' +
      'If your shell does not find it, run `"$RALPH_BIN/ralph" check`.',
    commands.length > 0 && `Beside its own rules, it runs:\n\n${fenced(commands.join('\n'))}`,
    ...more,
  );
}

function phaseText({ description, criteria, steps, flow }: Assignment): string {
  const boxes = steps.map(({ text, done }) => `[${done ? 'x' : ' '}] ${text}`);
  if (flow) {
    const lines = flow.map((line) => (typeof line === 'number' ? `- ${boxes[line]}` : line));
    return clip(lines.join('\n').trim(), LONGEST_FLOW);
  }
  const required = boxes.filter((_, at) => !steps[at]?.optional);
  return paragraphs(
    description,
    criteria.length > 0 && `Criteria:\n${bullets(criteria)}`,
    required.length > 0 && `Steps:\n${bullets(required)}`,
  );
}

function filesIn(cwd: string, folder: string): string[] {
  if (!existsSync(resolve(cwd, folder))) return [];
  return readdirSync(resolve(cwd, folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relativePath(cwd, join(entry.parentPath, entry.name)))
    .sort();
}

/** What the user has said and allowed. Every role gets the same, so that none undoes or rejects what another was told. */
export function termsSections(iteration: Iteration): string {
  const { session, job, lane, assignment } = iteration;
  const { allow, isGraded } = assignment;
  const { knownFailing, proof } = job.settings;
  const exchanges = exchangesOf(iteration);
  const granted = ALLOWANCES.flatMap(([name, line, meaning]) => (allow[name] ? `\`allow: ${line}\`. ${meaning}` : []));
  const needsProof = proof === 'require' && isGraded && !allow.noProof;
  const flaky = [...new Set([...(lane.copy.store.state.progress.flaky ?? []), ...session.flaky])];
  const heading = exchanges.some(({ question }) => question) ? 'Questions and answers' : 'Notes from the user';
  return paragraphs(
    section(heading, said(exchanges)),
    section('What the user allows', bullets(granted)),
    section(
      'Proof is required',
      needsProof &&
        'The work is accepted only if a check fails without it and passes with it. Where none does yet, ' +
          'it needs a test that asserts the new behaviour.',
    ),
    listSection(
      'Known failures',
      'These checks may fail. They block nothing, and are not part of this work:',
      knownFailing,
    ),
    listSection('Flaky checks', FLAKY, flaky),
  );
}

export function allowLines(allow: Phase['allow']): string[] {
  return ALLOWANCES.flatMap(([name, line]) => (allow[name] ? `allow: ${line}` : []));
}

function exchangesOf({ lane, assignment, userNotes }: Iteration): Exchange[] {
  const { phases, standingNotes = [] } = lane.copy.store.state.progress;
  const finished = new Set(assignment.finished().map(({ key }) => key));
  const decided = phases.flatMap(({ key, exchanges }) => (finished.has(key) && answered(exchanges)) || []);
  const exchanges = [...decided, ...(withNotes(assignment.history()?.exchanges, userNotes.tell()) ?? [])];
  const standing = standingNotes.filter((text) => !exchanges.some(({ note }) => note === text));
  return [...standing.map((note) => ({ note })), ...exchanges];
}

function said(exchanges: readonly Exchange[]): string {
  let used = 0;
  const newest = exchanges
    .map(wordsOf)
    .reverse()
    .filter((text) => (used += text.length) <= EXCHANGES_BUDGET);
  const hasNotes = exchanges.some(({ note }) => note !== undefined);
  return paragraphs(hasNotes && 'What the user says here counts as part of the task.', ...newest.reverse());
}

function wordsOf({ question, note }: Exchange): string {
  if (question === undefined) return `The user says: ${note}`;
  const answer =
    note === undefined ? 'No note answers it. The task, as it stands now, may.' : `The user answered: ${note}`;
  return `The coder asked: ${clipMiddle(question, 4000)}\n${answer}`;
}

/** For those who judge a change, which would otherwise seem to go beyond its task. */
export function repairsSection(failedBefore: readonly string[]): string {
  const lead = 'The coder was told of these, so a fix for them belongs to the change:';
  return listSection('Checks that were failing before the work began', lead, failedBefore);
}

/** A change as a prompt shows it. One that `isTooLarge` goes in a file. */
export async function diffOf(iteration: Iteration, given: Change): Promise<{ text: string; isTooLarge?: boolean }> {
  const { lane } = iteration;
  const change = await withRewording(lane, given);
  if (change.files.length === 0) return { text: '' };
  const file = diffFile(iteration);
  mkdirSync(iteration.job.folder.scratch, { recursive: true });
  if (lane.copy.repo) await writePatch(lane.copy.repo, change, { file, leftOut: lane.copy.store.paths });
  if (statSync(file).size > LARGEST_INLINE_DIFF) {
    const paths = listSome(pathsOf(change.files), 100);
    return { text: `The diff is too large to show here. Read it in ${file}\n\nIt changes ${paths}.`, isTooLarge: true };
  }
  const text = readFileSync(file, 'utf8');
  rmSync(file);
  return { text: text && fenced(text) };
}

/** `change` is the phase's accepted progress, and the attempt. */
export async function phaseDiffSection(iteration: Iteration, change: Change): Promise<string> {
  return section('The change since the phase began', (await diffOf(iteration, change)).text || 'Nothing has changed.');
}

/** Holds a diff that is too large for a prompt. */
export function diffFile({ job, record }: Iteration): string {
  return join(job.folder.scratch, `${record.iteration}.diff`);
}

/** A new context snapshot, where the plan has none for its present goal. */
export function contextEntry({ session, job, copy: { store }, base }: Lane): Entry | undefined {
  const { plan, progress } = store.state;
  const goal = goalDigestOf(plan);
  if (!job.mode.keepsContext || (progress.context?.goal === goal && store.context !== undefined)) return undefined;
  const constraints = job.constraints && JSON.stringify(job.constraints);
  const facts = contextSnapshot(plan, { graph: base.survey.graph, project: job.project?.name, constraints });
  const file = `${slug(session.redactor.text(plan.title))}-${session.timestamp().replace(/[-:]|\.\d+/g, '')}.md`;
  const text = `# Context snapshot (format 1)\n\n${session.redactor.text(facts)}`;
  return { kind: 'context', file, goal, text, replaces: progress.context?.goal === goal };
}

/** What every role should know, drawn from the plan and the graph with no agent call. `constraints` is JSON. */
export function contextSnapshot(
  plan: Plan,
  { graph, project: name, constraints }: { graph?: ProjectGraph; project?: string; constraints?: string },
): string {
  const project = name === undefined ? undefined : graph?.get(name);
  const facts = graph && project ? projectFacts(graph, project) : ['The plan belongs to no Nx project.'];
  const questions = plan.goal
    .split('\n')
    .filter((line) => /\?\s*$|\bTBD\b|NEEDS CLARIFICATION/.test(line))
    .map((line) => line.replace(/^\s*[-*+] /, ''));
  const files = new Set([
    ...plan.phases.flatMap((phase) => phase.files),
    ...(project && project.root !== '.' ? [`${project.root}/`] : []),
  ]);

  const part = (heading: string, body: string): string => `### ${heading}\n\n${body}`;
  return `${paragraphs(
    part('Task', paragraphs(clip(plan.title, 200), plan.goal) || plan.path),
    part('Outcome', briefly(['Every required phase is done, and the checks pass.', ...plan.checklist], 8)),
    part('Known facts', bullets(facts)),
    part('Constraints', constraints ? `Each change must keep within: ${clip(constraints, 800)}` : 'None.'),
    part('Open questions', briefly(questions, 5) || 'None.'),
    part('Likely files', listSome([...files], 15) || 'None named.'),
  )}\n`;
}

function projectFacts(graph: ProjectGraph, project: Project): string[] {
  const some = (items: Iterable<string>): string => listSome([...items], 15) || 'none';
  return [
    `Project: ${project.name}, in ${project.root}`,
    `Tags: ${some(project.tags)}`,
    `Depends on: ${some(project.dependencies)}`,
    `Dependents, whose checks must pass too: ${some(dependentsOf(graph, [project.name]))}`,
    `Targets: ${some(Object.keys(project.targets).filter((target) => !target.startsWith('ralph')))}`,
  ];
}

/** The snapshot, without its title and the parts that say nothing. A phase with a project of its own is told of that one. */
function contextSection({ copy, base }: Lane, own = ''): string {
  const { graph } = base.survey;
  const project = graph?.get(own);
  const facts = graph && project && `### Known facts\n\n${bullets(projectFacts(graph, project))}`;
  const text = (copy.store.context ?? '')
    .replace(/^### Known facts\n(\n- .*)+(?=\n\n### Constraints)/m, (ofPlan) => facts ?? ofPlan)
    .replace(/^# .*\n+/, '')
    .replace(/^### (Constraints|Open questions|Likely files)\n\nNone( named)?\.\n+/gm, '')
    .replace(/^### Known facts\n\n- The plan belongs to no Nx project\.\n+/m, '')
    .replace(/^- (Tags|Depends on|Dependents, .*|Targets): none\n/gm, '');
  return section('Context', clip(text.trimEnd(), 10_000));
}

function briefly(items: readonly string[], most: number): string {
  const shortened = items.map((item) => clip(item, 200));
  return bullets(shortened, most);
}
