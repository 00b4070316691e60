/** Reads CODEOWNERS as GitHub does: the last line that matches a file decides, and may name nobody. */
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { UsageError } from '../../errors.js';
import { readIfPresent } from '../../text/files.js';
import { groupBy } from '../../text/group.js';

const PLACES = ['.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

export function readCodeOwners(root: string): string {
  const bytes = PLACES.map((place) => readIfPresent(join(root, place))).find(Boolean);
  if (bytes) return bytes.toString();
  throw new UsageError(`--split owners needs one of ${PLACES.join(', ')}.`, 'Add one, or give a number: --split 20.');
}

/** Who owns most of the files in each of these folders, or `''`. A file counts for the innermost. */
export function ownersOf(text: string, folders: readonly string[], files: readonly string[]): Map<string, string> {
  // By the folder that each begins with, so that a file meets only the few that can match it.
  const rules = groupBy(text.split(/\r?\n/).flatMap(ruleOf), ({ base }) => base);
  const votes = new Map(folders.map((folder) => [folder, new Map<string, number>()]));
  for (const file of files) {
    const around = [file];
    for (let path = file; path !== '.';) around.push((path = posix.dirname(path)));
    const tally = around.map((path) => votes.get(path)).find(Boolean);
    const candidates = around.flatMap((path) => rules.get(path) ?? []).sort((a, b) => b.line - a.line);
    const { owner = '' } = candidates.find(({ matches }) => matches(file)) ?? {};
    tally?.set(owner, (tally.get(owner) ?? 0) + 1);
  }
  const winnerOf = (tally: Map<string, number>): string =>
    [...tally].filter(([owner]) => owner).sort(([a, one], [b, other]) => other - one || a.localeCompare(b))[0]?.[0] ??
    '';
  return new Map([...votes].map(([folder, tally]) => [folder, winnerOf(tally)]));
}

/** Unlike .gitignore, it has no `!` and no `[a-z]`, and `docs/*` leaves out what lies deeper. */
function ruleOf(
  text: string,
  line: number,
): { line: number; base: string; owner: string; matches(file: string): boolean }[] {
  const [pattern, ...owners] = text.replace(/(^|\s)#.*/, '').match(/(\\.|\S)+/g) ?? [];
  if (!pattern || /^!|(?<!\\)\[.*\]/.test(pattern) || owners.some((owner) => !/^[^`]*@[^`]+$/.test(owner))) return [];
  const path = pattern.replace(/\\(.)/g, '$1').replace(/^\/|\/$/g, '') || '**';
  const whole = /\/./.test(pattern) ? path : `**/${path}`;
  const glob = whole.replace(/[^\w*?/.-]/g, '\\$&');
  const globs = [...(pattern.endsWith('/') ? [] : [glob]), ...(pattern.endsWith('/*') ? [] : [`${glob}/**/*`])];
  const base = /[*?]/.test(whole) ? posix.dirname(whole.replace(/[*?].*/, 'x')) : whole;
  return [{ line, base, owner: owners.join(' '), matches: picomatch(globs, { dot: true }) }];
}
