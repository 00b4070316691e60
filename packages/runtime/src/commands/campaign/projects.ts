import { posix } from 'node:path';
import { RalphError, unlessRefused, UsageError } from '../../errors.js';
import { markPhase } from '../../plan/mark.js';
import { isOpen, type Phase, type Plan } from '../../plan/plan.js';
import { partText } from '../../plan/origins.js';
import { digest } from '../../record/local/folders.js';
import { groupBy } from '../../text/group.js';
import { clip, count, listSome, oneLine, shellWord, slug } from '../../text/words.js';
import { doubtAbout, type Measurement } from '../../checks/measure.js';
import type { Project, ProjectGraph } from '../../checks/nx/graph.js';
import { campaignTitle, fill, HELD, INTRO, taskOf } from '../../work/campaign.js';
import { code, extendedPlan, newPlan, type Draft, type NewPhase } from './text.js';
import { orderProjects } from './order.js';
import { splitProjects, type Split } from './split.js';

/** One instruction for some projects. Its texts may hold `{project}` and `{projectRoot}`. */
export interface Change {
  instruction: string;
  measure?: string;
  codemod?: string;
  split?: Split;
  graph: ProjectGraph;
  selected: readonly Project[];
  run(command: string, project: Project): Promise<Measurement>;
}

const LONGEST_TITLE = 60;
const NEVER_ABOVE = 'The measure prints 0 in every project. If work is left, check its pattern and its paths.';

/** The same instruction always leads to the same file, so that running the command again finds it. */
export function usualNameOf(instruction: string): string {
  const { title, isWhole } = titleOf(instruction);
  const name = slug(title, 60);
  return isWhole && /^[ -~]*$/.test(title) ? name : `${name}-${digest(instruction.trim(), 4)}`;
}

/**
 * A phase for each project that is due, in the plan at `path` or, where it is split, in that folder's plans. Of the
 * `earlier` ones it keeps every word, and opens what has become due again.
 */
export async function draftProjects(path: string, earlier: readonly Plan[], change: Change): Promise<Draft> {
  const { instruction, measure, codemod, graph, selected, split } = change;
  const task = titleOf(instruction).title;
  const present = new Map(earlier.flatMap((plan) => phasesOf(plan, task, change)));
  const [counts, doubt] = await measureAll(change, present);
  const isAbove = (name: string): boolean => (counts.get(name) ?? 0) > 0;
  const due = new Set(selected.flatMap(({ name }) => (!present.has(name) && (!measure || isAbove(name)) ? name : [])));
  const reopened = [...present].flatMap(([name, { done }]) => (done && isAbove(name) ? name : []));

  const order = orderProjects(graph, new Set([...present.keys(), ...due]));
  const hasWork = (name: string): boolean => isAbove(name) || isOpen(present.get(name) ?? {});
  const open = new Map([...order].map(([name, needs]) => [name, needs.filter(hasWork)]));
  const homes = split && splitProjects(path, open, earlier, split);
  const pathOf = (name: string): string => homes?.get(name)?.path ?? path;
  const needsOf = (name: string): NewPhase['needs'] =>
    (order.get(name) ?? [])
      .filter((need) => pathOf(need) === pathOf(name))
      .map((project) => present.get(project) ?? { project, title: campaignTitle(project, task) });
  const phases = groupBy(
    [...order.keys()]
      .flatMap((name) => (due.has(name) ? (graph.get(name) ?? []) : []))
      .map((project) => ({
        title: campaignTitle(project.name, task),
        description: fill(instruction, project),
        project: project.name,
        codemod: codemod && fill(codemod, project, shellWord),
        measure: measure && fill(measure, project, shellWord),
        needs: needsOf(project.name),
      })),
    ({ project }) => pathOf(project),
  );

  const extended = earlier.map((plan) => {
    const own = plan.phases.filter((phase) => present.get(phase.project ?? '') === phase);
    const risen = own.filter(({ done, project = '' }) => done && isAbove(project));
    const newNeeds = [...risen, ...own.filter(({ done }) => !done)].map(({ key, project = '' }) => {
      return [key, needsOf(project).filter((need) => due.has(need.project ?? ''))] as const;
    });
    const opened = risen.reduce((sum, { key }) => markPhase(sum, key, 'open'), plan);
    const more = phases.get(plan.path) ?? [];
    // Where the graph has turned round since, the new dependencies of old phases would close a circle.
    return unlessRefused(() => extendedPlan(opened, more, new Map(newNeeds))) ?? extendedPlan(opened, more);
  });
  const held = measure && selected.length === graph.size && `${HELD} ${code(measure)}`;
  const known = new Set(earlier.map((plan) => plan.path));
  const added = [...phases].flatMap(([file, some]) => {
    if (known.has(file)) return [];
    const home = homes?.get(some[0]?.project ?? '');
    const heading = home ? `${task} (${posix.basename(file, '.md')})` : task;
    return newPlan(file, heading, [INTRO, held, home && partText(home)].filter(Boolean).join('\n\n'), some);
  });

  const atZero = selected.filter(({ name }) => !present.has(name) && !due.has(name)).map(({ name }) => name);
  const findings = [
    atZero.length > 0 && `Left out ${count(atZero.length, 'project')} at 0 already: ${listSome(atZero)}.`,
    doubt ?? (present.size + due.size === 0 && NEVER_ABOVE),
    earlier.length > 0 && due.size > 0 && `Added ${listSome([...due])}.`,
    reopened.length > 0 && `Opened again, since the measure has risen: ${listSome(reopened)}.`,
  ].filter((line) => typeof line === 'string');
  return { plans: [...extended, ...added], counts, findings };
}

/** The campaign's phases so far, by project, with those that the user has renamed or struck through. */
function phasesOf(plan: Plan, task: string, change: Change): [string, Phase][] {
  const own = plan.phases.filter(({ project }) => project !== undefined);
  if (!own.some((phase) => taskOf(phase) === task)) {
    throw new UsageError(
      `${plan.path} holds another plan, and is left as it is.`,
      'Give --plan a new file, or give the instruction with which this one was written.',
    );
  }
  for (const kind of ['measure', 'codemod'] as const) {
    if (!change[kind] && own.some((phase) => phase[kind]))
      throw new UsageError(`The phases in ${plan.path} have a ${kind}.`, `Give the same --${kind} again.`);
  }
  return own.map((phase) => [phase.project ?? '', phase]);
}

/** One after another, since two measures may write the same file. An open phase is due whatever its measure prints. */
async function measureAll(change: Change, present: Map<string, Phase>): Promise<[Map<string, number>, doubt?: string]> {
  const counts = new Map<string, number>();
  let doubt: string | undefined;
  for (const project of change.selected) {
    const phase = present.get(project.name);
    const command = phase ? phase.done && phase.measure : change.measure && fill(change.measure, project, shellWord);
    if (!command) continue;
    const found = await change.run(command, project);
    if ('fault' in found) {
      throw new RalphError(
        `The measure of ${project.name} ${found.fault}, so no plan was written:\n${command}\n${clip(found.output, 2000)}`,
        `Have it print one number, run from the workspace root. To leave the project out, add ${shellWord(`!${project.name}`)} to --projects.`,
      );
    }
    counts.set(project.name, found.value);
    if (found.missing && !phase) doubt ??= doubtAbout(project.name, found.missing);
  }
  return [counts, doubt];
}

/** The start of an instruction, without the signs that mean something in a phase's first line. */
function titleOf(instruction: string): { title: string; isWhole: boolean } {
  const text = instruction
    .replace(/\s+(?:in|of|for|from|to)\s+\{project(?:Root)?\}(?![/\w])/g, '')
    .replace(/\{project(?:Root)?\}/g, 'PROJECT')
    .replace(/^[\s#>-]+|[*`<>[\]~…]|(?<!\w)_+|_+(?!\w)/g, '');
  const whole = oneLine(text.replace(/:(?=\s|$)/g, ','), Infinity);
  const sentence = /^.*?(?=[.!?]\s+\p{Lu}|$)/u.exec(whole)?.[0] ?? '';
  const cut =
    sentence.length > LONGEST_TITLE ? sentence.slice(0, LONGEST_TITLE + 1).replace(/\s+\S*$|.$/u, '') : sentence;
  const trim = (part: string): string => part.replace(/[\s.,;!?-]+$/, '');
  return { title: trim(cut) || 'The change', isWhole: trim(cut) === trim(whole) };
}
