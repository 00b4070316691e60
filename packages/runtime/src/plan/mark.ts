import { encode } from '../text/encoding.js';
import { applyEdits, countLineBreaks } from './edit.js';
import type { Mark, Phase, PhaseSpan, Plan, Source, Summary } from './plan.js';

/** The plan with one phase marked, and no other byte changed. Marking a done phase `open` unticks it. */
export function markPhase(plan: Plan, key: string, wanted: Mark): Plan {
  const { source } = plan;
  const index = plan.phases.findIndex((phase) => phase.key === key);
  const [phase, parsed, span] = [plan.phases[index], source.phases[index], source.spans[index]];
  if (!phase || !parsed || !span) throw new Error(`${plan.path} has no phase with the key "${key}".`);

  const mark = wanted === 'doing' && !span.marks.doing ? 'open' : wanted;
  if (mark === markOf(phase)) return plan;

  const marks = new Map(source.marks).set(index, mark);
  const marked = { ...source, marks };
  const edits = [
    ...[...marks].flatMap(([at, made]) => source.spans[at]?.marks[made] ?? []),
    ...source.summaries.flatMap((summary) =>
      isTouched(marked, summary) ? summary.marks[isMet(marked, summary) ? 'done' : 'open'] : [],
    ),
  ];
  // A flag that a JSON phase lacked gets a line of its own.
  const shift = linesAdded(span, mark) - linesAdded(span, source.marks.get(index));
  const phases = plan.phases.map((other, at) => {
    if (at === index) return { ...phase, ...stateAfter(parsed, span, mark) };
    return at > index && shift !== 0 ? { ...other, line: other.line + shift } : other;
  });
  const bytes = encode({ ...source, text: applyEdits(source.text, edits) });
  return { ...plan, bytes, phases, source: marked };
}

/** The summaries that are ticked while one of their phases is not. */
export function overstated(source: Source): Summary[] {
  return source.summaries.filter((summary) => summary.done && !isTouched(source, summary) && !isMet(source, summary));
}

export function markOf(phase: Phase): Mark {
  if (phase.done) return 'done';
  return phase.doing ? 'doing' : 'open';
}

function isTouched({ marks }: Source, { members }: Summary): boolean {
  return members.some((index) => marks.has(index));
}

function isMet({ marks, phases }: Source, { members }: Summary): boolean {
  const isDone = (index: number): boolean => (marks.has(index) ? marks.get(index) === 'done' : !!phases[index]?.done);
  return members.some(isDone) && members.every((index) => isDone(index) || phases[index]?.optional);
}

function stateAfter(parsed: Phase, span: PhaseSpan, mark: Mark): Pick<Phase, 'done' | 'doing' | 'optional' | 'steps'> {
  const done = mark === 'done';
  return {
    done,
    doing: mark === 'doing',
    optional: !done && (parsed.done ? span.optional === true : parsed.optional),
    steps: done === parsed.done ? parsed.steps : parsed.steps.map((step) => (step.optional ? step : { ...step, done })),
  };
}

function linesAdded({ marks }: PhaseSpan, mark: Mark | undefined): number {
  return (mark && marks[mark]?.reduce((sum, edit) => sum + countLineBreaks(edit.text), 0)) ?? 0;
}
