import { isClosing, type PhaseRef } from '../events.js';
import { disarm } from '../record/description/quote.js';
import { trailersOf, type CommitKind } from '../git/history.js';
import type { StoredIteration } from '../record/stored-iteration.js';
import { oneLine } from '../text/words.js';
import { bodyOf } from './body.js';

/** What a commit is about. */
export interface Occasion {
  kind: CommitKind;
  iteration: number;
  /** Such as `completed phase 3 - Title`. Absent for the commit of the plan itself. */
  what?: string;
  phase?: PhaseRef;
  /** The other phases that it completes. */
  together?: readonly { key: string }[];
  criteria?: readonly string[];
}

export interface MessageStyle {
  /** The `autoCommitMessage` option. */
  format?: string;
  /** Set for conventional commits: how those begin that hold only state, such as `chore(ralph)`. */
  statePrefix?: string;
  /** Absent in prompt mode. */
  plan?: string;
  project?: string;
  unverified?: boolean;
  redact(text: string): string;
}

/** The shortest limit in common use: that of Angular's rules. */
const LONGEST_SUBJECT = 72;
const SUBJECT = /^[a-z]+(\([^()]+\))?!?: \S.{0,90}$/;

/** The type of a phase, by the first word of its title. Any other is a feature. */
const TYPES: readonly [RegExp, string][] = [
  [/^(fix|repair|correct)/i, 'fix'],
  [/^(refactor|rename|move|extract|simplify|clean|deslop)/i, 'refactor'],
  [/^(document|docs?\b)/i, 'docs'],
  [/^((add|write) (\w+ )?)?tests?\b/i, 'test'],
  [/^(upgrade|bump|migrate)/i, 'chore'],
];

/** The message of a commit that holds only state. */
export function messageOf(occasion: Occasion, style: MessageStyle): string {
  const { statePrefix } = style;
  const shown = redacted(occasion, style);
  const subject = statePrefix ? conventional(statePrefix, shown.what ?? 'update the plan') : usualSubject(shown, style);
  return compose(subject, [], occasion, style);
}

/** The messages that accepted work could have, best first. A commit-msg hook may refuse a subject, or a body. */
export function workMessages(
  occasion: Occasion,
  style: MessageStyle,
  iterations: readonly StoredIteration[],
): string[] {
  const body = bodyOf(iterations, occasion.criteria ?? [], style.redact);
  const messages = workSubjects(redacted(occasion, style), style, iterations.at(-1)).flatMap((subject) => [
    compose(subject, body, occasion, style),
    compose(subject, [], occasion, style),
  ]);
  return [...new Set(messages)];
}

export function subjectOf(message: string): string {
  return message.slice(0, message.indexOf('\n'));
}

/** Its free text must be redacted already. Redacting the whole would spoil the trailers. */
export function compose(subject: string, body: readonly string[], occasion: Occasion, style: MessageStyle): string {
  const { plan, format, unverified, redact } = style;
  const remarks = [
    format !== undefined && plan !== undefined && `Ralph: ${oneLine(redacted(occasion, style).what ?? 'plan', 80)}`,
    unverified && 'Unverified: no check ran (--no-verify).',
  ];
  const trailers = plan === undefined ? [] : trailersOf({ ...occasion, plan, key: occasion.phase?.key }, redact);
  const blocks = [subject, remarks.filter(Boolean).join('\n'), ...body, trailers.join('\n')];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function workSubjects(shown: Occasion, style: MessageStyle, last: StoredIteration | undefined): string[] {
  const { statePrefix, format, project } = style;
  if (statePrefix === undefined) return [usualSubject(shown, style)];
  const { subject = '', result } = last ?? {};
  const proposed = result !== 'refused' && isConventional(subject) ? [disarm(subject)] : [];
  if (format !== undefined) return [...proposed, usualSubject(shown, style)];
  const { phase, together = [] } = shown;
  const several = phase && together.length > 0 && { ...phase, title: `${phase.title}, and ${together.length} more` };
  const derived = phase
    ? subjectsFrom(several || phase, (!several && phase.project) || project, result === 'completed')
    : [];
  return [...proposed, ...derived, ...[statePrefix, 'feat'].map((prefix) => `${prefix}: iteration ${shown.iteration}`)];
}

function usualSubject(shown: Occasion, { format, plan, project, redact }: MessageStyle): string {
  if (format !== undefined) return oneLine(fill(redact(format), shown, project));
  if (plan === undefined) return `ralph: iteration ${shown.iteration}`;
  return shown.what === undefined ? 'Ralph: plan' : oneLine(`Ralph iter ${shown.iteration}: ${shown.what}`);
}

/** `phase 3 - Title`. */
export function phaseName({ position, title }: Pick<PhaseRef, 'position' | 'title'>): string {
  return isClosing({ position }) ? oneLine(title, 100) : `phase ${position} - ${oneLine(title, 100)}`;
}

/** In one pass, so that a title that holds a placeholder stays as it is. */
export function fill(
  format: string,
  { iteration, phase, what = 'plan' }: Occasion,
  project = '',
  escape: (value: string) => string = (value) => value,
): string {
  const values: Record<string, string> = {
    '%d': String(iteration),
    '{project}': phase?.project ?? project,
    '{phase}': phase && !isClosing(phase) ? String(phase.position) : '',
    '{title}': phase?.title || what,
  };
  return format.replace(/%d|\{(project|phase|title)\}/g, (placeholder) => escape(values[placeholder] ?? ''));
}

function redacted(occasion: Occasion, { redact }: MessageStyle): Occasion {
  const { phase, what } = occasion;
  if (!phase) return { ...occasion, what: what && redact(what) };
  const shown = { ...phase, title: redact(phase.title) };
  // The phase's name may have been cut in the middle of a secret.
  return { ...occasion, phase: shown, what: what && redact(what.replace(phaseName(phase), () => phaseName(shown))) };
}

export function isConventional(subject: string): boolean {
  return SUBJECT.test(subject);
}

/** How a commit that holds only state may begin, best first. None of these types causes a release. */
export function statePrefixes(project: string | undefined): [string, ...string[]] {
  return ['chore(ralph)', 'chore', ...(project ? [`chore(${project})`, `docs(${project})`] : []), 'docs'];
}

/** Subjects that are made of a phase's title, with the project as their scope and without. */
function subjectsFrom({ title, position }: PhaseRef, project: string | undefined, isDone: boolean): string[] {
  if (isDone && isConventional(title)) return [disarm(title)];
  const type = isDone ? (TYPES.find(([start]) => start.test(title))?.[1] ?? 'feat') : 'chore';
  const text = isDone || isClosing({ position }) ? title : `progress on ${lowerFirst(title)}`;
  return [...(project ? [`${type}(${project})`] : []), type].map((prefix) => conventional(prefix, text));
}

/** As commitlint wants it: short, in lower case at first, and with no full stop. */
export function conventional(prefix: string, text: string): string {
  return oneLine(`${prefix}: ${disarm(lowerFirst(text))}`, LONGEST_SUBJECT).replace(/\.+$/, '');
}

/** `API` keeps its case, so it gets a word before it. */
function lowerFirst(text: string): string {
  return /^\p{Lu}\S*\p{Lu}/u.test(text) ? `work on ${text}` : text.replace(/^\p{Lu}/u, (first) => first.toLowerCase());
}
