import { isClosing } from '../closing.js';
import type { PhaseRef } from '../events.js';
import { trailersOf, type CommitKind } from '../git/history.js';
import { oneLine } from '../text/words.js';

/** What a commit is about. */
export interface Occasion {
  kind: CommitKind;
  iteration: number;
  /** Such as `completed phase 3 - Title`. Absent for the commit of the plan itself. */
  what?: string;
  phase?: PhaseRef;
}

export interface MessageStyle {
  /** The `autoCommitMessage` option. */
  format?: string;
  /** Absent in prompt mode. */
  plan?: string;
  project?: string;
  unverified?: boolean;
  redact(text: string): string;
}

export function subjectOf(occasion: Occasion, style: MessageStyle): string {
  const shown = redacted(occasion, style);
  const format = style.format === undefined ? undefined : style.redact(style.format);
  if (format !== undefined) return oneLine(fill(format, shown, style.project));
  if (style.plan === undefined) return `ralph: iteration ${shown.iteration}`;
  return shown.what === undefined ? 'Ralph: plan' : oneLine(`Ralph iter ${shown.iteration}: ${shown.what}`);
}

/** Its free text is redacted already. Redacting the whole would spoil the trailers. */
export function messageOf(occasion: Occasion, style: MessageStyle): string {
  const { plan, format, unverified, redact } = style;
  const body = [
    format !== undefined && plan !== undefined && `Ralph: ${oneLine(redacted(occasion, style).what ?? 'plan', 80)}`,
    unverified && 'Unverified: no check ran (--no-verify).',
  ];
  const trailers = plan === undefined ? [] : trailersOf({ ...occasion, plan, key: occasion.phase?.key }, redact);
  const blocks = [[subjectOf(occasion, style)], body, trailers].map((lines) => lines.filter(Boolean).join('\n'));
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** `phase 3 - Title`. */
export function phaseName({ position, title }: PhaseRef): string {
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
    '{project}': project,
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
