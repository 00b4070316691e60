import { dependentsOf, type Project, type ProjectGraph } from '../../checks/nx/graph.js';
import type { Plan } from '../../plan/plan.js';
import type { Entry } from '../../record/entries.js';
import { goalDigestOf } from '../../record/progress.js';
import { clip, listSome, slug } from '../../text/words.js';
import type { Lane } from '../../trees/lane.js';
import { bullets, paragraphs, section } from './sections.js';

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
export function contextSection({ copy, base }: Lane, own = ''): string {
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
