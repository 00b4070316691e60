import measure from 'fast-string-truncated-width';

/** The columns that a text takes on a terminal. */
export function widthOf(text: string): number {
  return measure(text).width;
}

export function fit(text: string, columns: number): string {
  const { truncated, index } = measure(text, { limit: columns, ellipsis: '…' });
  return truncated ? `${text.slice(0, index)}…` : text;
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
