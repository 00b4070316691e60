import { describeHiding } from './markdown/lines.js';
import { findTaskTables } from './markdown/task-table.js';
import { isSignedTask } from './markdown/passed-over.js';
import type { PlanText } from './reading.js';
import { Refusal } from './refusal.js';

interface Kind {
  fits(file: PlanText): boolean;
  name: string;
  remedy: string;
}

const AS_BOXES = 'Write each phase as a list item with a box, such as "1. [ ] Title: what to do".';
const CONVERT = `${AS_BOXES} "ralph plan" can have an agent do that.`;

const starts = (pattern: RegExp) => (file: PlanText) => pattern.test(file.text.slice(0, 100_000).trimStart());
const ends = (pattern: RegExp) => (file: PlanText) => pattern.test(file.path);
const isJsonLines = (file: PlanText): boolean =>
  ends(/\.(?:jsonl|ndjson)$/i)(file) || starts(/^\{".*\}[ \t]*[\r\n]\s*\{"/)(file);

/** No dialect need look at these. */
const FOREIGN: readonly Kind[] = [
  {
    fits: starts(/^PK\p{Cc}{2}/u),
    name: 'an Office document or a zip archive',
    remedy: `Save it as text. ${AS_BOXES}`,
  },
  { fits: starts(/^%PDF-/), name: 'a PDF document', remedy: `Save it as text. ${AS_BOXES}` },
  { fits: starts(/^\{\\rtf/), name: 'a rich-text document', remedy: 'Save it as plain text.' },
  { fits: starts(/^SQLite format 3/), name: 'an SQLite database', remedy: `Export its tasks. ${AS_BOXES}` },
  {
    fits: (file) =>
      isJsonLines(file) && (starts(/"(?:issue_type|depends_on_id)"/)(file) || ends(/beads|issues\.jsonl$/)(file)),
    name: 'JSON Lines: an export of beads, which would overwrite a tick',
    remedy: 'Copy the issues into a plan of their own, with "bd list --json > prd.json".',
  },
  {
    fits: isJsonLines,
    name: 'JSON Lines, which Ralph does not read',
    remedy: 'Make one JSON array of the lines, as with "jq --slurp . FILE > prd.json".',
  },
];

/** These may still hold boxes, so they are named only where no dialect found a phase. */
const WITHOUT_PHASES: readonly Kind[] = [
  {
    fits: ends(/\.[ct]sv$/i),
    name: "a spreadsheet's export",
    remedy: 'Make it a Markdown table with a Task and a Status column.',
  },
  { fits: ends(/\.toml$/i), name: 'TOML', remedy: 'Write the same list in YAML or JSON.' },
  { fits: starts(/^<(?:\?xml|!doctype|html)/i), name: 'HTML or XML', remedy: CONVERT },
  { fits: starts(/^\*+ (?:TODO|DONE) /m), name: 'an Org file', remedy: CONVERT },
  {
    fits: starts(/^# Task ID: /),
    name: 'a file that Task Master generates for one task',
    remedy: 'Name its list with --plan .taskmaster/tasks/tasks.json.',
  },
  {
    fits: starts(/^(?:tasks|stories|phases|todos):[ \t]*[\r\n]\s*- \w+:/m),
    name: 'YAML under another name',
    remedy: 'Give the file a name that ends in .yaml, and name it with --plan.',
  },
];

export function refuseForeign(file: PlanText): void {
  const kind = FOREIGN.find((each) => each.fits(file));
  if (kind) throw new Refusal(1, kind.name, kind.remedy);
}

/** Says what a file holds in place of phases. */
export function noPhases(file: PlanText): Refusal {
  const kind = WITHOUT_PHASES.find((each) => each.fits(file));
  if (kind) return new Refusal(1, `no phases; this is ${kind.name}`, kind.remedy);

  const { lines, hidings } = file.markdown();
  const hiding = hidings.find(({ unclosed }) => unclosed) ?? hidings[0];
  if (hiding) {
    const { inside, unclosed } = hiding;
    const remedy = unclosed ? `Close the ${inside} above the phases.` : `Move the phases out of the ${inside}.`;
    return new Refusal(hiding.line, `no phases; ${describeHiding(hiding)}`, remedy);
  }
  const table = findTaskTables(lines).find(({ namesWork }) => namesWork);
  if (table?.fault) return new Refusal(table.fault.line, `no phases; ${table.fault.cause}`, table.fault.remedy);
  const signed = lines.find(isSignedTask);
  if (signed) return new Refusal(signed.number, 'no phases; the tasks have signs in place of boxes', AS_BOXES);
  return new Refusal(1, 'no phases', AS_BOXES);
}
