import { wrapAnsi } from 'fast-wrap-ansi';
import { plain } from '../text/words.js';
import { inert, inertMidLine, splitUnfinished } from './escape.js';
import { fit, widthOf, writeTo, type Paint, type Style, type Terminal } from './terminal.js';

/** One speaker's streamed text. */
export interface Voice {
  /** Tells speakers apart. */
  key: string;
  /** Stands before each of its lines. */
  gutter: string;
  style?: Style;
}

/** Lines that stay unfinished beyond this many columns are broken, so that memory is bounded. */
const LONGEST_LINE = 4000;

/** Keeps whole lines, streamed text and the live line from running into each other. */
export class Page {
  /** Whether the bottom of the screen is redrawn in place. */
  live = false;
  /** Whether others print here too, so that only whole lines may be written. */
  shared = false;

  private readonly unfinished = new Map<string, { voice: Voice; text: string }>();
  private midLine = false;
  private status = '';
  private rowsDrawn = 0;

  constructor(
    private readonly terminal: Terminal,
    private readonly paint: Paint,
  ) {}

  /** One less than the screen has, since a full line wraps on some terminals. */
  get columns(): number {
    return Math.max(20, (this.terminal.stdout.columns || 80) - 1);
  }

  /** The text may hold Ralph's own colours; all else in it must have been through `plain`. */
  print(text: string, to: keyof Terminal = 'stdout'): void {
    this.printExactly(inert(text), to);
  }

  /** For the lines that are meant to act: the marker, and commands to a CI runner. */
  printExactly(text: string, to: keyof Terminal = 'stdout'): void {
    if (!this.shared) this.finishLines();
    if (to === 'stdout') return this.draw(`${text}\n`);
    writeTo(this.terminal.stdout, this.erase());
    writeTo(this.terminal.stderr, `${text}\n`);
    this.draw('');
  }

  stream(voice: Voice, piece: string): void {
    if (!this.shared) this.finishLines((key) => key !== voice.key);
    const before = this.unfinished.get(voice.key)?.text ?? '';
    const text = inertMidLine(before + plain(this.live ? piece.replaceAll('\t', '  ') : piece));
    const width = this.live ? Math.max(10, this.columns - widthOf(voice.gutter)) : LONGEST_LINE;
    const rows = (this.live || this.shared ? wrapAnsi(text, width, { hard: true, trim: false }) : text).split('\n');
    const last = rows.pop() ?? '';
    const [ready, held] = this.live || this.shared ? ['', last] : splitUnfinished(last);
    this.unfinished.set(voice.key, { voice, text: held });
    this.draw(rows.map((row) => this.speak(voice, row, '\n')).join('') + (ready && this.speak(voice, ready, '')));
  }

  /** Ends the lines that these speakers have left open. */
  finishLines(whose: (key: string) => boolean = () => true): void {
    for (const [key, { voice, text }] of this.unfinished) {
      if (!whose(key)) continue;
      this.unfinished.delete(key);
      if (text !== '' || this.midLine) this.draw(this.speak(voice, text, '\n'));
    }
  }

  showStatus(status: string): void {
    if (!this.live || status === this.status) return;
    this.status = status;
    this.draw('');
  }

  private speak({ gutter, style }: Voice, text: string, end: '\n' | ''): string {
    const start = this.midLine ? '' : this.paint('dim', text === '' ? gutter.trimEnd() : gutter);
    this.midLine = end === '';
    return start + this.paint(style, text) + end;
  }

  /** Writes above the live rows: the line being streamed, and the status. */
  private draw(text: string): void {
    const erase = this.erase();
    const rows: string[] = [];
    if (this.live) {
      const [open] = this.shared ? [] : this.unfinished.values();
      if (open?.text) rows.push(this.paint('dim', open.voice.gutter) + this.paint(open.voice.style, open.text));
      if (this.status !== '') rows.push(this.paint('cyan', fit(inert(this.status), this.columns)));
    }
    this.rowsDrawn = rows.length;
    writeTo(this.terminal.stdout, erase + text + rows.join('\n'));
  }

  private erase(): string {
    const rows = this.rowsDrawn;
    this.rowsDrawn = 0;
    return rows === 0 ? '' : `\r\x1b[K${'\x1b[A\x1b[K'.repeat(rows - 1)}`;
  }
}
