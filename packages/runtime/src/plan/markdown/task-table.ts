import { oneLine } from '../../text/words.js';
import { Refusal } from '../reading.js';
import { readLabel, withoutEmphasis, type Label } from './label.js';
import { readStatus, type Cell, type Status } from './status-cell.js';
import type { Line } from './line.js';

/** A table whose rows may be work. */
export interface TaskTable {
  table: Table;
  /** A column is headed Task, Phase or the like. One headed Feature or Name may as well describe what exists. */
  namesWork: boolean;
  tasks: Task[];
  /** Why the rows cannot be ticked. */
  fault?: Refusal;
}

export interface Task {
  line: Line;
  label: Label;
  status?: Status;
  needs?: string;
  /** The other cells, each after its header. */
  details: string[];
}

// Headers are compared in lower case, and the first that a table has counts.
const TASKS = ['task', 'tasks', 'user story', 'story', 'todo', 'to do', 'ticket', 'work item'];
const STAGES = ['step', 'phase', 'milestone'];
const WORK = [...TASKS, ...STAGES];
const TITLES = [...TASKS, 'title', 'name', 'summary', 'feature', 'item', 'description', 'goal', ...STAGES];
const IDS = ['id', '#', 'no', 'nr', 'key', 'ref'];
const STATUSES = ['status', 'state', 'done', 'complete', 'completed', 'progress', '✓', '✅', ''];
const NEEDS = ['depends on', 'dependencies', 'depends', 'deps', 'needs', 'blocked by', 'requires', 'after'];
const ID = /^\p{L}{0,10}[- ]?#?\d+(?:[.-]\d+)*[a-z]?\.?$/u;

export function findTaskTables(lines: readonly Line[]): TaskTable[] {
  return findTables(lines).flatMap((table) => readTaskTable(table) ?? []);
}

function readTaskTable(table: Table): TaskTable | undefined {
  const headers = table.header.cells.map(({ text }) => withoutEmphasis(text.slice(0, 100)));
  const names = headers.map((text) => text.toLowerCase().replace(/[?.:]$|(?<=^task|^story|^phase) (?:id|name|#)$/, ''));
  const rows = table.rows.filter((row) => !isCaption(row));
  const columns = (wanted: readonly string[]): number[] =>
    wanted.flatMap((name) => names.flatMap((each, column) => (each === name ? column : [])));
  const holdsIds = (column: number): boolean => rows.every((row) => ID.test(withoutEmphasis(textAt(row, column))));

  const title = columns(TITLES).find((column) => !holdsIds(column)) ?? columns(WORK)[0];
  if (title === undefined) return undefined;
  const id = columns(IDS)[0] ?? columns(WORK).find((column) => column !== title && holdsIds(column));
  const [needs] = columns(NEEDS);
  const statuses = columns(STATUSES);
  const readable = (column: number): boolean => rows.every((row) => statusAt(row, column));
  // A column without a header may be no more than a margin.
  const status = statuses.find(
    (column) =>
      names[column]?.startsWith('stat') ||
      (readable(column) && (names[column] || rows.every((row) => textAt(row, column)))),
  );

  const tasks = rows
    .filter((row) => textAt(row, title))
    .map((row) => ({
      line: row.line,
      label: labelOf(textAt(row, title), id === undefined ? '' : textAt(row, id)),
      status: status === undefined ? undefined : statusAt(row, status),
      needs: needs === undefined ? undefined : textAt(row, needs),
      details: headers.flatMap((header, column) => {
        const text = [title, id, needs, status].includes(column) ? '' : textAt(row, column);
        return /[\p{L}\p{N}]/u.test(text) ? `${header}: ${text}` : [];
      }),
    }));
  const namesWork = columns(WORK).length > 0 || (id !== undefined && /^(?:title|summary)$/.test(names[title] ?? ''));
  return tasks.length > 0 ? { table, namesWork, tasks, fault: faultOf(table, status, tasks) } : undefined;
}

function faultOf({ header, rows }: Table, status: number | undefined, tasks: readonly Task[]): Refusal | undefined {
  if (status === undefined) {
    const remedy = 'Add a Status column, with "todo" or "done" in each row.';
    return new Refusal(header.line.number, 'the table has no status column', remedy);
  }
  const line = tasks.find((task) => !task.status)?.line;
  const row = rows.find((each) => each.line === line);
  if (!row) return undefined;
  const text = oneLine(textAt(row, status), 40);
  const cause = text
    ? `cannot tell whether "${text}" in the table means done`
    : 'a row of the table has no status cell';
  return new Refusal(row.line.number, cause, 'Write "todo" or "done" there.');
}

/** `| **Phase 1** | | |` heads the rows below it, and `| **Total** | 12 |` sums up those above. */
function isCaption({ cells }: Row): boolean {
  const [first, second] = cells.filter(({ text }) => text);
  return !first || /^\W*totals?\W*$/i.test(first.text) || (!second && cells.length > 2 && first.text.startsWith('**'));
}

function labelOf(title: string, written: string): Label {
  const label = { ...readLabel(title), stored: undefined };
  const id = oneLine(withoutEmphasis(written.slice(0, 100))).replace(/\.$/, '');
  if (!/[\p{L}\p{N}]/u.test(id)) return label;
  return { ...label, id, number: /^\d+(?:\.\d+)*$/.test(id) ? id : undefined };
}

function textAt({ cells }: Row, column: number): string {
  return cells[column]?.text.replaceAll('\\|', '|') ?? '';
}

function statusAt({ cells }: Row, column: number): Status | undefined {
  const cell = cells[column];
  return cell && readStatus(cell);
}

/** A table as GitHub reads it. */
interface Table {
  header: Row;
  rows: Row[];
  lines: Line[];
}

interface Row {
  line: Line;
  cells: Cell[];
}

const DELIMITER = /^:?-+:?$/;
const MOST_COLUMNS = 100;

function findTables(lines: readonly Line[]): Table[] {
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
