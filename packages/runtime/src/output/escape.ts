import { plain } from '../text/words.js';

/** Scripts wait for this line, so only Ralph may print it. */
export const DONE_MARKER = '<RALPH_DONE>';

/** What acts wherever it stands in a line: the marker, and the commands of GitHub Actions and Azure Pipelines. */
const ACTIVE = /RALPH_DONE|##(vso)?\[/g;
const UNFINISHED = /(R|RA|RAL|RALP|RALPH|RALPH_|RALPH_D|RALPH_DO|RALPH_DON|##?|##v|##vs|##vso)$/;

/** Another's text, in a form that cannot steer a terminal, a CI runner or a script that waits for the marker. */
export function defuse(text: string): string {
  return inert(plain(text));
}

/** The same for a line that Ralph has coloured, and whose parts have been through `plain`. */
export function inert(text: string): string {
  return inertMidLine(text).replace(/^([^\S\n]*):(?=:)/gm, '$1: ');
}

/** Enough for a text that never starts a line, where alone `::command::` acts. */
export function inertMidLine(text: string): string {
  return text.replace(ACTIVE, (word) => word.replace('_', '-').replace('[', ' ['));
}

/** Splits streamed text before an ending that the next piece could make active. */
export function splitUnfinished(text: string): [ready: string, held: string] {
  const held = UNFINISHED.exec(text.slice(-10))?.[0] ?? '';
  return [text.slice(0, text.length - held.length), held];
}

/** JSON that parses to the same value, with whatever could act written as an escape. */
export function defuseJson(json: string): string {
  const escape = (letter: string): string => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json
    .replace(ACTIVE, (word) => word.replace(/[_[]/, escape))
    .replace(/[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g, escape);
}
