/** Writes phases as Markdown, so that no text of the user's or of a package's is taken for a phase or a directive. */
import { RalphError } from '../../errors.js';
import { COMMANDS } from '../../plan/directives.js';
import { applyEdits, lineEnding } from '../../plan/edit.js';
import { isOpen, type Phase, type Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { encode } from '../../text/encoding.js';

export interface NewPhase extends Pick<Phase, 'title' | 'project' | 'measure' | 'migration' | 'codemod'> {
  description: string;
  /** One line each. */
  bullets?: readonly string[];
  needs: readonly Need[];
}

type Need = Pick<Phase, 'title' | 'project'>;

/** A name that a list of dependencies would read as it stands, and as nothing else. */
const PLAIN_NAME = /^(?!(none|nothing|n\/a|(phase|task|story|step)_?[\d.]+)$)(?!.*\band\b)[@a-z][\w@/.:-]*(?<!\.)$/i;

export function newPlan(path: string, heading: string, intro: string, phases: readonly NewPhase[]): Plan {
  const text = `# ${heading}\n\n${intro}\n\n## Phases\n\n${phases.flatMap(linesOf).join('\n')}\n`;
  return readBack(Buffer.from(text), path, phases);
}

/** The plan with more phases after its last, and with more dependencies for some that it has, by key. */
export function extendedPlan(
  earlier: Plan,
  phases: readonly NewPhase[],
  needs: ReadonlyMap<string, readonly Need[]> = new Map(),
): Plan {
  const { source, phases: present } = parsePlan(earlier.bytes, earlier.path);
  const insert = (index: number, lines: string[]): { start: number; end: number; text: string } => {
    const end = source.spans[index]?.end ?? source.text.length;
    return { start: end, end, text: lines.map((line) => lineEnding(source.text) + line).join('') };
  };
  const edits = [
    ...present.flatMap(({ key }, index) => {
      const more = needs.get(key) ?? [];
      return more.length > 0 ? insert(index, dependsOn(more)) : [];
    }),
    insert(present.length - 1, phases.flatMap(linesOf)),
  ];
  return readBack(encode({ ...source, text: applyEdits(source.text, edits) }), earlier.path, phases);
}

function linesOf(phase: NewPhase): string[] {
  const { title, description, bullets = [], project, needs } = phase;
  const quoted = description
    .trim()
    .replaceAll('<!--', '&lt;!--')
    .split(/\r\n?|\n/);
  const directives = [
    project !== undefined && `project: ${PLAIN_NAME.test(project) ? project : code(project)}`,
    ...COMMANDS.map((kind) => phase[kind] !== undefined && `${kind}: ${code(phase[kind])}`),
  ].filter((line) => line !== false);
  return [
    `- [ ] ${title}`,
    ...(description.trim() ? quoted.map((line) => `  > ${line}`.trimEnd()) : []),
    ...[...directives, ...bullets].map((line) => `  - ${line}`),
    ...dependsOn(needs),
  ];
}

function dependsOn(needs: readonly Need[]): string[] {
  const plain = needs.filter(({ project }) => project !== undefined && PLAIN_NAME.test(project));
  const lists = [
    plain.map(({ project }) => project).join(', '),
    ...needs.filter((need) => !plain.includes(need)).map(({ title }) => title),
  ].filter(Boolean);
  return (lists.length > 0 ? lists : ['none']).map((list) => `  - depends on: ${list}`);
}

export function code(text: string): string {
  return text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``;
}

/** A plan that a run would read in another way than it was meant must not be written. */
function readBack(bytes: Buffer, path: string, phases: readonly NewPhase[]): Plan {
  const plan = parsePlan(bytes, path);
  const read = plan.phases.slice(plan.phases.length - phases.length);
  const wrong = phases.find((meant, at) => {
    const found = read[at];
    const keys = ['project', ...COMMANDS] as const;
    return !found || !isOpen(found) || keys.some((key) => found[key] !== meant[key]);
  });
  if (!wrong) return plan;
  throw new RalphError(
    `The phase "${wrong.title}" would not be read back from ${path} as it was written.`,
    'Put its command in a script, or give --plan a new file.',
  );
}

export interface Draft {
  /** Several where it is split. Empty where there was none, and nothing is due. */
  plans: Plan[];
  /** What the measures printed, by project. */
  counts?: ReadonlyMap<string, number>;
  /** What was found, in a sentence or two. */
  findings: string[];
}
