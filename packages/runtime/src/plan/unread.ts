/** Says what a file is, where Ralph cannot read it as a plan. */
import { countLineBreaks } from './edit.js';
import { describeHiding, type PlanText } from './markdown/document.js';
import { isSignedTask } from './markdown/passed-over.js';
import { findTaskTables } from './markdown/task-table.js';
import { Refusal } from './reading.js';

/** A kind of file, known by a pattern for the start of its text, or in `ENDINGS` for its name. */
type Kind = [pattern: RegExp, name: string, remedy: string];

const AS_BOXES = 'Write each phase as a list item with a box, such as "1. [ ] Title: what to do".';
const CONVERT = `${AS_BOXES} "ralph plan" can have an agent do that.`;

/** No dialect need look at these. */
const FOREIGN: readonly Kind[] = [
  [/^PK\p{Cc}{2}/u, 'an Office document or a zip archive', `Save it as text. ${AS_BOXES}`],
  [/^%PDF-/, 'a PDF document', `Save it as text. ${AS_BOXES}`],
  [/^\{\\rtf/, 'a rich-text document', 'Save it as plain text.'],
  [/^SQLite format 3/, 'an SQLite database', `Export its tasks. ${AS_BOXES}`],
];

/** These may still hold boxes, so they are named only where no dialect found a phase. */
const WITHOUT_PHASES: readonly Kind[] = [
  [/^<(?:\?xml|!doctype|html)/i, 'HTML or XML', CONVERT],
  [/^\*+ (?:TODO|DONE) /m, 'an Org file', CONVERT],
  [/^# Task ID: /, "one of Task Master's task files", 'Name its list with --plan .taskmaster/tasks/tasks.json.'],
  [
    /^(?:tasks|stories|phases|todos):[ \t]*[\r\n]\s*- \w+:/m,
    'YAML under another name',
    'End its name in .yaml, and name it with --plan.',
  ],
];
const ENDINGS: readonly Kind[] = [
  [/\.[ct]sv$/i, "a spreadsheet's export", 'Make it a Markdown table with a Task and a Status column.'],
  [/\.toml$/i, 'TOML', 'Write the same list in YAML or JSON.'],
];

export function refuseUnreadable({ path, text }: PlanText): void {
  const start = startOf(text);
  if (!text.trim()) throw new Refusal(1, 'no phases; the plan is empty', AS_BOXES);
  const foreign = FOREIGN.find(([pattern]) => pattern.test(start));
  if (foreign) throw new Refusal(1, foreign[1], foreign[2]);
  if (/\.(?:jsonl|ndjson)$/i.test(path) || /^\{".*\}[ \t]*[\r\n]\s*\{"/.test(start)) throw jsonLines(path, start);
  // PowerShell's >> adds UTF-16 to a UTF-8 file, and the phases in that part would go unseen.
  const zero = text.indexOf('\0');
  if (zero < 0) return;
  const line = countLineBreaks(text.slice(0, zero)) + 1;
  throw new Refusal(line, 'a zero byte: this is not UTF-8 text', 'Save the file with the encoding UTF-8.');
}

/** Says what a file holds in place of phases. */
export function noPhases(file: PlanText): Refusal {
  const kind =
    ENDINGS.find(([pattern]) => pattern.test(file.path)) ??
    WITHOUT_PHASES.find(([pattern]) => pattern.test(startOf(file.text)));
  if (kind) return new Refusal(1, `no phases; this is ${kind[1]}`, kind[2]);

  const { lines, hidings } = file.markdown();
  const hiding = hidings.find(({ unclosed }) => unclosed) ?? hidings[0];
  if (hiding) {
    const { inside, unclosed } = hiding;
    const remedy = unclosed ? `Close the ${inside} above the phases.` : `Move the phases out of the ${inside}.`;
    return new Refusal(hiding.line, `no phases; ${describeHiding(hiding)}`, remedy);
  }
  const table = findTaskTables(lines).find(({ namesWork }) => namesWork);
  if (table?.fault) return new Refusal(table.fault.line, `no phases; ${table.fault.message}`, table.fault.remedy);
  const signed = lines.find(isSignedTask);
  if (signed) return new Refusal(signed.number, 'no phases; the tasks have signs in place of boxes', AS_BOXES);
  return new Refusal(1, 'no phases', AS_BOXES);
}

function jsonLines(path: string, start: string): Refusal {
  if (/"(?:issue_type|depends_on_id)"/.test(start) || /beads|issues\.jsonl$/.test(path)) {
    const remedy = 'Copy the issues into a plan of their own, with "bd list --json > prd.json".';
    return new Refusal(1, 'JSON Lines: an export of beads, which would overwrite a tick', remedy);
  }
  const remedy = 'Make one JSON array of the lines, as with "jq --slurp . FILE > prd.json".';
  return new Refusal(1, 'JSON Lines, which Ralph does not read', remedy);
}

function startOf(text: string): string {
  return text.slice(0, 100_000).trimStart();
}
