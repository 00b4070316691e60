import type { Document, PlanText } from '../markdown/document.js';
import { isPutOff, type Section } from '../markdown/label.js';
import { NameIndex } from '../markdown/names.js';
import { isMarked, outline, type Candidate } from '../markdown/outline.js';
import { restatement } from '../markdown/passed-over.js';
import { asProse, readingOf } from '../markdown/reading.js';
import { statusWriter } from '../markdown/status-cell.js';
import { findTaskTables, type Task, type TaskTable } from '../markdown/task-table.js';
import type { Entry, Reading } from '../reading.js';
import { isPostponed } from '../status.js';

/** Markdown whose phases are the rows of tables with a status, where those outnumber its boxes. */
export function readTables(file: PlanText): Reading | undefined {
  const document = file.markdown();
  const found = findTaskTables(document.lines).filter(({ tasks }) => tasks.some(({ status }) => status));
  if (found.length === 0) return undefined;
  const whole = outline(document.lines);
  const others = whole.candidates.filter(({ section }) => !section);
  const sectionOf = ({ table }: TaskTable): Section | undefined => whole.sections.get(table.header.line);
  const outsideChecklist = found.filter((table) => sectionOf(table) !== 'checklist');
  const tables = listsOfWork(document, outsideChecklist, others);
  const tasks = tables.flatMap((table) => table.tasks);
  const named = new NameIndex(tasks, ({ label }) => label);
  if (tasks.length <= others.filter((other) => isMarked(other) || !named.find(other.label)).length) return undefined;

  const fault = tables.find((table) => table.fault)?.fault;
  // Beside other phases, a table that cannot be read is passed over, with a warning.
  if (fault && whole.candidates.length > 0) return undefined;
  if (fault) throw fault;

  const { prose, ...rest } = asProse(whole);
  const taken = new Set(tables.flatMap(({ table }) => table.lines));
  const isAllBacklog = tables.every((table) => sectionOf(table) === 'backlog');
  return readingOf(document, {
    ...rest,
    prose: prose.filter((line) => !taken.has(line)),
    entries: tables.flatMap((table) => entriesOf(table.tasks, !isAllBacklog && isPutOff(sectionOf(table)))),
  });
}

/** Leaves out the tables that belong to a phase, or only sum up work that is listed elsewhere. */
function listsOfWork(document: Document, tables: readonly TaskTable[], others: readonly Candidate[]): TaskTable[] {
  const marked = others.filter(isMarked);
  const inPhases = new Set(marked.flatMap(({ body }) => body));
  const free = tables.filter(({ table }) => !inPhases.has(table.header.line));
  const ofWork = free.filter(({ namesWork }) => namesWork);
  const kept = ofWork.length > 0 || others.length > 0 ? ofWork : free;
  const restates = restatement(document, [
    ...marked.map(({ label, head }) => ({ ...label, line: head.number })),
    ...kept.map(({ table }) => ({ title: '', line: table.header.line.number })),
  ]);
  return kept.filter(
    ({ tasks }) => 2 * tasks.filter(({ label, line }) => restates(label, line.number)).length < tasks.length,
  );
}

function entriesOf(tasks: readonly Task[], isPutOff: boolean): Entry[] {
  const write = statusWriter(tasks.flatMap(({ status }) => status ?? []));
  return tasks.flatMap(({ line, label, status, needs, details }) => {
    if (!status) return [];
    const isStruck = /^~~.+~~$/.test(label.title);
    const optional = isPutOff || isStruck || isPostponed(status.state);
    const description = [label.description, ...details].join('\n').trim();
    return {
      id: label.id,
      number: label.number ?? label.ordinal,
      numberedId: label.number !== undefined,
      needs: needs === undefined ? undefined : [{ text: needs, line: line.number, unknown: 'warn' }],
      state: isStruck && status.state !== 'done' ? 'cancelled' : status.state,
      content: { line: line.number, title: label.title || line.text, description },
      span: { start: line.start, end: line.end, marks: write(status), optional },
    };
  });
}
