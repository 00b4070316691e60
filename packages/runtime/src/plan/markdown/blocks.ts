import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { LIMITS, tooDeep, tooMany } from '../reading.js';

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

type Parser = InstanceType<typeof MarkdownIt>;
type Token = ReturnType<Parser['parse']>[number];

const KINDS: Record<string, Block['kind']> = {
  heading_open: 'heading',
  fence: 'code fence',
  code_block: 'indented code',
};

let parser: Parser | undefined;

/** The headings and the code of a text, as CommonMark sees them. */
export function findBlocks(lines: readonly string[]): Block[] {
  // CommonMark lets any tag swallow the lines after it, but people do put lists straight under <details>.
  const text = lines.join('\n').replace(/^([ \t]*)<(?!!--)/gm, '$1(');
  return (parser ??= loadParser()).parse(text, {}).flatMap(({ type, map, level, tag, markup }) => {
    const kind = KINDS[type];
    if (!kind || !map) return [];
    const [start, end] = map;
    const isClosed = end - start > 1 && lines[end - 1]?.trim().startsWith(markup);
    return { kind, start, end, level: Number(tag.slice(1)), unclosed: type === 'fence' && level === 0 && !isClosed };
  });
}

/** The one-file build loads several times faster than the modules, and a JSON plan needs neither. */
function loadParser(): Parser {
  const Markdown = createRequire(import.meta.url)('markdown-it/browser') as typeof MarkdownIt;
  const markdown = new Markdown('commonmark', { maxNesting: 4 * LIMITS.depth });
  // A quote is prose, whatever it holds, and nested ones can take quadratic time.
  markdown.disable(['inline', 'text_join', 'reference', 'blockquote']);

  // Making tokens is most of the parser's time, so only those that we read are made. Limits bite as it goes.
  markdown.block.State = class extends markdown.block.State {
    private discarded?: Token;
    private items = 0;

    override push(type: string, tag: string, nesting: Token['nesting']): Token {
      if (type === 'list_item_open') {
        // A list and its item are a level each.
        if (this.level > 2 * LIMITS.depth) throw tooDeep(this.line + 1);
        if (++this.items > LIMITS.lines) throw tooMany('lines', this.line + 1, 'list items');
      }
      if (type in KINDS) return super.push(type, tag, nesting);
      this.level += nesting;
      return (this.discarded ??= new this.Token(type, tag, nesting));
    }
  };
  return markdown;
}
