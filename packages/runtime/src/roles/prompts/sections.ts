import type { Refusal, Role } from '../../events.js';
import type { Exchange, Progress } from '../../record/progress.generated.js';
import { clip, listSome } from '../../text/words.js';
import type { Assignment } from '../../work/assignment.js';

/** What every role is told. Each part has a limit, so a prompt does not grow with the plan or the run. */
export interface Briefing {
  /** From the workspace root. Absent in prompt mode. */
  planPath?: string;
  assignment: Assignment;
  /** The user's texts that go before every prompt. */
  stack: readonly string[];
  context?: string;
  lessons: readonly string[];
  scratchpad?: { path: string; text: string };
  specs: readonly string[];
  terms: Terms;
  /** What the sandbox allows, and what it has denied. */
  sandbox?: string;
  /** The commands that `ralph check` runs. Absent where there is no such command. */
  commands?: readonly string[];
  /** The project's guide for contributors, from the workspace root. */
  guide?: string;
}

/** What the user has said and allowed. Every role gets the same, so that none undoes or rejects what another was told. */
export interface Terms {
  exchanges: readonly Exchange[];
  /** By the phase, or by an option. */
  allow: Assignment['allow'];
  knownFailing: readonly string[];
  flaky?: readonly string[];
  /** Unproven work is refused. */
  needsProof?: boolean;
}

type Part = string | false | undefined;

export function prompt(role: Role, briefing: Briefing, ...parts: Part[]): string {
  const { stack, context, lessons, scratchpad, specs } = briefing;
  const [duty, ...rest] = parts;
  return `${paragraphs(
    ...stack,
    `You are the ${role} in a Ralph loop.`,
    duty,
    section('What the plan says around this phase', briefing.assignment.section),
    section('Context', context && clip(context, 10_000)),
    section('Lessons from earlier iterations', bullets(lessons, Infinity)),
    section('Specifications', specs.length > 0 && `Read those that concern your work: ${listSome(specs, 100)}`),
    briefing.guide && `The project's conventions are in ${briefing.guide}.`,
    section('The sandbox', briefing.sandbox),
    scratchpad && section(`Scratchpad (${scratchpad.path})`, clip(scratchpad.text.trim(), 16_000)),
    ...rest,
  )}\n`;
}

export function paragraphs(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A section with nothing to say is left out. */
export function section(heading: string, ...parts: Part[]): string {
  const body = paragraphs(...parts);
  return body && `## ${heading}\n\n${body}`;
}

export function bullets(items: readonly string[], most = 50): string {
  const shown = items.slice(0, most).map((item) => `- ${clip(item, 1000)}`);
  return [...shown, ...(items.length > most ? [`- … and ${items.length - most} more`] : [])].join('\n');
}

/** The fence is longer than any in the text, so that the text cannot close it. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function phaseSection({ planPath, assignment: phase }: Briefing): string {
  return section(
    phase.heading,
    phaseText(phase),
    phase.files.length > 0 && `These files must exist: ${listSome(phase.files, 50)}`,
    phase.measure !== undefined && `Ralph runs this measure, which must print 0:\n${fenced(phase.measure)}`,
    planPath && `The whole plan is in ${planPath}.`,
  );
}

/** For the roles that write. */
export function checksSection({ commands }: Briefing, ...more: Part[]): string {
  return section(
    'Checks',
    commands &&
      'Run `ralph check` before you finish, and fix what it reports. It prints what Ralph would refuse, and a pass ' +
        'is not run again, so use it in place of the commands themselves. Give it a long timeout. ' +
        'If your shell does not find it, run `"$RALPH_BIN/ralph" check`.',
    commands && commands.length > 0 && `Beside its own rules, it runs:\n\n${fenced(commands.join('\n'))}`,
    ...more,
  );
}

const LONGEST_FLOW = 30_000;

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

export interface Remark {
  iteration: number;
  role: Role;
  text: string;
}

export function remarksText(remarks: readonly Remark[] = []): string {
  return paragraphs(
    ...remarks.map(({ iteration, role, text }) => `The ${role}, in iteration ${iteration}:\n${fenced(text)}`),
  );
}

const DETAILED_REFUSALS = 8;

/** Each thing is said once: checks that fail for one cause often print the same. */
export function refusalsText(refusals: readonly Refusal[]): string {
  const detailed = refusals.slice(0, DETAILED_REFUSALS).map(({ message, files = [], detail, command }, at) => {
    const unnamed = files.filter((file) => !message.includes(file));
    const isRepeat = refusals.slice(0, at).some((earlier) => earlier.detail === detail);
    return paragraphs(
      message,
      unnamed.length > 0 && `Files: ${listSome(unnamed, 30)}`,
      command && `To see it, run:\n${fenced(command)}`,
      detail && (isRepeat ? 'It printed the same as above.' : fenced(detail)),
    );
  });
  const rest = refusals.slice(DETAILED_REFUSALS);
  return paragraphs(
    ...detailed,
    bullets(rest.map(({ message, command }) => message + (command ? ` Run: ${command}` : ''))),
  );
}

/**
 * The latest iterations in detail, older ones in a line each, and the rest as counts.
 * A detail that comes again, or that the prompt gives `elsewhere`, is left out.
 */
export function historySection(
  { logs, results = {} }: Pick<Progress, 'logs' | 'results'>,
  elsewhere: readonly Refusal[] = [],
): string {
  const shown = logs.slice(-10);
  const given = elsewhere.map(({ message }) => message).join(' ');
  const lines = shown.map(({ iteration, title, result, detail }, at) => {
    const line = `${iteration}: ${clip(title, 60)}: ${result}`;
    const isRepeat =
      given.includes(detail.replace(/…$/, '')) || shown.slice(at + 1).some((later) => later.detail === detail);
    return !isRepeat && at >= shown.length - 3 ? `${line}. ${detail}` : line;
  });
  const earlier = Object.entries(results)
    .map(([result, all]) => [all - shown.filter((log) => log.result === result).length, result] as const)
    .filter(([n]) => n > 0);
  return section(
    'Iterations so far',
    earlier.length > 0 && `Earlier: ${earlier.map((pair) => pair.join(' ')).join(', ')}.`,
    bullets(lines),
  );
}

/** A diff in the prompt itself, or the file that holds one too large for that. */
export type Diff = { text: string } | { file: string; paths: readonly string[] };

export function diffText(diff: Diff): string {
  if ('text' in diff) return diff.text ? fenced(diff.text) : 'Nothing has changed.';
  return `The diff is too large to show here. Read it in ${diff.file}\n\nIt changes ${listSome(diff.paths, 100)}.`;
}

export const VERDICT = section(
  'How to answer',
  'You cannot change files. Give your findings briefly, each with its file and what to do about it. ' +
    'End with `<verdict>approve</verdict>` or `<verdict>reject</verdict>` on a line of its own, without the backticks. ' +
    'Reject only for something that must change, never for taste.',
);
