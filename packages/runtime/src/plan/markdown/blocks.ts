import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { LIMITS, tooDeep } from '../refusal.js';

/** A run of lines that is not ordinary text. Lines count from 0, and `end` is the first one after it. */
export interface Block {
  kind: 'heading' | 'code fence' | 'indented code';
  start: number;
  end: number;
  /** Of a heading. */
  level: number;
  /** A fence that runs to the end of the file. */
  unclosed: boolean;
}

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  fence: 'code fence',
  code_block: 'indented code',
};

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** The headings and the code of a text, as CommonMark sees them. */
export function findBlocks(lines: readonly string[]): Block[] {
  // CommonMark lets any tag swallow the lines after it, but people do put lists straight under <details>.
  const text = lines.map((line) => line.replace(/^(\s*)<(?!!--)/, '$1(')).join('\n');
  const blocks: Block[] = [];
  for (const { type, map, level, tag, markup } of (parser ??= loadParser()).parse(text, {})) {
    if (!map || type === 'inline') continue;
    const [start, end] = map;
    // A list and its item are a level each.
    if (level > 2 * LIMITS.depth) throw tooDeep(start + 1);
    const kind = KINDS[type];
    if (!kind) continue;
    const isClosed = end - start > 1 && lines[end - 1]?.trim().startsWith(markup);
    const unclosed = type === 'fence' && level === 0 && !isClosed;
    blocks.push({ kind, start, end, level: Number(tag.slice(1)), unclosed });
  }
  return blocks;
}

/** The one-file build loads several times faster than the modules, and a JSON plan needs neither. */
function loadParser(): InstanceType<typeof MarkdownIt> {
  const Parser = createRequire(import.meta.url)('markdown-it/browser') as typeof MarkdownIt;
  const blocksOnly = new Parser('commonmark', { maxNesting: 2 * LIMITS.depth + 4 });
  return blocksOnly.disable(['inline', 'text_join', 'reference']);
}
