import type { Refusal, Role } from '../../events.js';
import { clip, listSome } from '../../text/words.js';

export type Part = string | false | undefined;

/** `stack` holds the user's texts, which go before every prompt. */
export function opening(start: { role: Role; stack: readonly string[]; duty: string }, ...parts: Part[]): string {
  return `${paragraphs(...start.stack, `You are the ${start.role} in a Ralph loop.`, start.duty, ...parts)}\n`;
}

export function paragraphs(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** A section with nothing to say is left out. */
export function section(heading: string, ...parts: Part[]): string {
  const body = paragraphs(...parts);
  return body && `## ${heading}\n\n${body}`;
}

export function listSection(heading: string, lead: string, items: readonly string[]): string {
  return section(heading, items.length > 0 && lead, bullets(items));
}

export function bullets(parts: readonly Part[], most = 50): string {
  const items = parts.flatMap((part) => part || []);
  const shown = items.slice(0, most).map((item) => `- ${clip(item, 1000)}`);
  return [...shown, ...(items.length > most ? [`- … and ${items.length - most} more`] : [])].join('\n');
}

/** The fence is longer than any in the text, so that the text cannot close it. */
export function fenced(text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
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

export const VERDICT = section(
  'How to answer',
  'You cannot change files. Give your findings briefly, each with its file and what to do about it. ' +
    'End with `<verdict>approve</verdict>` or `<verdict>reject</verdict>` on a line of its own, without the backticks. ' +
    'Reject only for something that must change, never for taste.',
);
