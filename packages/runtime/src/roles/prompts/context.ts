import type { Plan } from '../../plan/plan.js';
import { clip, listSome } from '../../text/words.js';
import { dependentsOf } from '../../checks/nx/graph.js';
import type { Project, ProjectGraph } from '../../checks/verifier.js';
import { bullets, paragraphs } from './sections.js';

export interface ContextFacts {
  plan: Plan;
  graph?: ProjectGraph;
  project?: string;
  /** The limits in force, as JSON. */
  constraints?: string;
}

/** The context snapshot: what every role should know, drawn from the plan and the graph with no agent call. */
export function contextSnapshot({ plan, graph, project: name, constraints }: ContextFacts): string {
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

/** The snapshot is the plan's. A phase with a project of its own is told of that one instead. */
export function withProject(snapshot: string, graph: ProjectGraph, project: Project): string {
  const facts = `### Known facts\n\n${bullets(projectFacts(graph, project))}`;
  return snapshot.replace(/^### Known facts\n(\n- .*)+(?=\n\n### Constraints)/m, () => facts);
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

/** The snapshot without its title, and without the parts that have nothing to say. */
export function contextForPrompt(snapshot: string): string {
  return snapshot
    .replace(/^# .*\n+/, '')
    .replace(/^### (Constraints|Open questions|Likely files)\n\nNone( named)?\.\n+/gm, '')
    .replace(/^### Known facts\n\n- The plan belongs to no Nx project\.\n+/m, '')
    .replace(/^- (Tags|Depends on|Dependents, .*|Targets): none\n/gm, '')
    .trimEnd();
}

function briefly(items: readonly string[], most: number): string {
  const shortened = items.map((item) => clip(item, 200));
  return bullets(shortened, most);
}
