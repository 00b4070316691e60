import type { PhaseRef } from '../events.js';
import { trailerValue } from '../git/history.js';
import { oneLine } from '../text/words.js';

/** What a commit is about. */
export interface Occasion {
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
}

export function subjectOf(occasion: Occasion, style: MessageStyle): string {
  const format = style.format ?? (style.plan === undefined ? 'ralph: iteration %d' : undefined);
  if (format !== undefined) return oneLine(fill(format, occasion, style.project));
  return occasion.what === undefined ? 'Ralph: plan' : oneLine(`Ralph iter ${occasion.iteration}: ${occasion.what}`);
}

export function messageOf(occasion: Occasion, style: MessageStyle): string {
  const body = [
    style.format !== undefined && style.plan !== undefined && `Ralph: ${oneLine(occasion.what ?? 'plan', 80)}`,
    style.unverified && 'Unverified: no check ran (--no-verify).',
  ];
  const trailers = [
    style.plan !== undefined && `Ralph-Plan: ${trailerValue(style.plan)}`,
    style.plan !== undefined && occasion.phase && `Ralph-Phase: ${trailerValue(occasion.phase.key)}`,
  ];
  const blocks = [[subjectOf(occasion, style)], body, trailers].map((lines) => lines.filter(Boolean).join('\n'));
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

/** `phase 3 - Title`. */
export function phaseName({ position, title }: PhaseRef): string {
  return position === 0 ? oneLine(title, 100) : `phase ${position} - ${oneLine(title, 100)}`;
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
    '{phase}': phase?.position ? String(phase.position) : '',
    '{title}': phase?.title || what,
  };
  return format.replace(/%d|\{(project|phase|title)\}/g, (placeholder) => escape(values[placeholder] ?? ''));
}
