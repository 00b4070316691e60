import { objectAt } from '../../../checks/manifest.js';
import type { Hunk, Span } from '../../../git/patch.js';
import { nodesIn } from '../../../checks/code.js';
import type { Edit } from '../edits.js';

/** A stretch of a file's text, and what to put in its place. */
export interface Mutation {
  start: number;
  end: number;
  replacement: string;
  /** By which it is switched on in instrumented code. */
  id?: string;
}

const FUNCTION =
  /^(\s*)(?:(?:async|pub|public|private|protected|static|export) )*(?:def|func|fn|fun|function|sub)\b|^(\s*)(?:public|private|protected) .*\(/;
/** The part of a Python function before a body that shares its line. */
const ONE_LINER = /^\s*(?:async )?def \w+\(.*?\)(?: *->[^:]+)?: *(?=[^\s#])/;
const INERT = /^\s*($|#|\/\/|\/?\*|(import|from|use|using|require|package)\b)/;
const EMPTY_IN_PYTHON = /\bdef (?!__init__)\w+\([^()]*\)[^:\n]*:\s*pass\b/g;

/** The offset at which each line begins, and after them the length of the text. */
export function lineStarts(text: string): number[] {
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  return starts.at(-1) === text.length ? starts : [...starts, text.length];
}

/**
 * Takes back one hunk at a time. A hunk that brings a function would take the function along, and fail any test that
 * names it, so there each body is emptied instead.
 */
export function hunkMutations(path: string, texts: Pick<Edit, 'before' | 'after'>, hunks: Hunk[]): Mutation[] {
  const [old, lines] = [texts.before.split(/(?<=\n)/), texts.after.split(/(?<=\n)/)];
  const starts = lineStarts(texts.after);
  const mutation = ({ from, to }: Span, replacement: string): Mutation => ({
    start: starts[from] ?? texts.after.length,
    end: starts[to] ?? texts.after.length,
    replacement,
  });

  return hunks.flatMap(({ before, after }) => {
    const [was, is] = [old.slice(before.from, before.to), lines.slice(after.from, after.to)];
    if ([...was, ...is].every((line) => INERT.test(line))) return [];
    const bodies = bodiesIn(lines, after);
    const oneLiners = is.flatMap((line, at) => {
      const [signature] = ONE_LINER.exec(line) ?? [];
      return signature ? mutation({ from: after.from + at, to: after.from + at + 1 }, `${signature}pass\n`) : [];
    });
    if (bodies.length + oneLiners.length === 0) return mutation(after, was.join(''));
    const filler = ({ from }: Span): string =>
      path.endsWith('.py') ? `${/^\s*/.exec(lines[from] ?? '')?.[0]}pass\n` : '';
    return [...bodies.map((body) => mutation(body, filler(body))), ...oneLiners].filter(
      ({ start, end, replacement }) => texts.after.slice(start, end) !== replacement,
    );
  });
}

function bodiesIn(lines: readonly string[], { from, to }: Span): Span[] {
  const bodies: Span[] = [];
  for (let at = from; at < to; at++) {
    if (!FUNCTION.test(lines[at] ?? '')) continue;
    const depth = (lines[at] ?? '').search(/\S/);
    // The signature may take several lines.
    while (at < to && /[(,]\s*$/.test(lines[at] ?? '')) at++;
    let end = at + 1;
    for (let next = end; next < lines.length; next++) {
      const indent = (lines[next] ?? '').search(/\S/);
      if (indent > depth) end = next + 1;
      else if (indent >= 0) break;
    }
    const first = lines.findIndex((line, index) => index > at && line.trim() !== '');
    if (end > at + 1) bodies.push({ from: first, to: end });
    at = end - 1;
  }
  return bodies;
}

/** An empty function has nothing to take away, so it is made to return something. */
export function emptyBodyMutations(path: string, text: string, hunks: readonly Hunk[]): Mutation[] {
  const replacement = /\.[cm]?tsx?$/.test(path) ? '{ return 1 as never; }' : '{ return 1; }';
  const inScript = (nodesIn(path, text) ?? []).flatMap((node) => {
    const body = 'params' in node && 'body' in node && objectAt(node).kind !== 'constructor' ? node.body : undefined;
    return body?.type === 'BlockStatement' && body.body.length === 0
      ? { start: Number(body.start), end: Number(body.end), replacement }
      : [];
  });
  const ends = path.endsWith('.py')
    ? [...text.matchAll(EMPTY_IN_PYTHON)].map(({ index, 0: all }) => index + all.length)
    : [];
  const starts = lineStarts(text);
  return [...inScript, ...ends.map((end) => ({ start: end - 'pass'.length, end, replacement: 'return 1' }))].filter(
    ({ start }) =>
      hunks.some(({ after }) => (starts[after.from] ?? 0) <= start && start < (starts[after.to] ?? text.length)),
  );
}
