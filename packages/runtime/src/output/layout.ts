import stripAnsi from 'strip-ansi';

const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{20000}-\u{3fffd}]/u;

/** The columns that a text takes on a terminal. */
export function widthOf(text: string): number {
  let width = 0;
  for (const letter of stripAnsi(text)) width += letterWidth(letter);
  return width;
}

/** The longest start of an uncoloured text that fits. */
export function startThatFits(text: string, columns: number): string {
  let length = 0;
  let width = 0;
  for (const letter of text) {
    width += letterWidth(letter);
    if (width > columns) break;
    length += letter.length;
  }
  return text.slice(0, length);
}

export function fit(text: string, columns: number): string {
  return startThatFits(text, columns) === text ? text : `${startThatFits(text, columns - 1)}…`;
}

/** Lines up rows of cells. The first `textColumns` go left and the rest, being figures, right. */
export function table(rows: readonly (readonly string[])[], textColumns: number): string[] {
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, widthOf(row[at] ?? '')), 0));
  const pad = (cell: string, at: number): string => {
    const space = ' '.repeat((widths[at] ?? 0) - widthOf(cell));
    return at < textColumns ? cell + space : space + cell;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

function letterWidth(letter: string): number {
  if (letter < '\u0300') return 1;
  return /\p{Mn}/u.test(letter) ? 0 : WIDE.test(letter) ? 2 : 1;
}
