import type { Line } from './line.js';

/** A table as GitHub reads it. */
export interface Table {
  header: Row;
  rows: Row[];
  lines: Line[];
}

export interface Row {
  line: Line;
  cells: Cell[];
}

/** Without the spaces around it. */
export interface Cell {
  text: string;
  /** Its offset in the file. */
  start: number;
}

const DELIMITER = /^:?-+:?$/;
const MOST_COLUMNS = 100;

export function findTables(lines: readonly Line[]): Table[] {
  const tables: Table[] = [];
  let table: Table | undefined;
  let above: Line | undefined;
  for (const line of lines) {
    const isRow = (line.kind === 'text' || (line.kind === 'item' && !line.box)) && line.raw.includes('|');
    if (!isRow || line.text.startsWith('>')) {
      table = above = undefined;
    } else if (table) {
      table.rows.push(rowOf(line));
      table.lines.push(line);
    } else if (above && line.raw.includes('-') && rowOf(line).cells.every(({ text }) => DELIMITER.test(text))) {
      tables.push((table = { header: rowOf(above), rows: [], lines: [above, line] }));
    } else {
      above = line;
    }
  }
  return tables;
}

function rowOf(line: Line): Row {
  let offset = line.start;
  const cells = line.raw.split(/(?<!\\)\|/, MOST_COLUMNS).map((piece) => {
    const text = piece.trim();
    // What is written into an empty cell keeps a space before it.
    const start = offset + (text ? piece.indexOf(text) : Math.min(1, piece.length));
    offset += piece.length + 1;
    return { text, start };
  });
  if (!cells[0]?.text) cells.shift();
  if (!cells.at(-1)?.text) cells.pop();
  return { line, cells };
}
