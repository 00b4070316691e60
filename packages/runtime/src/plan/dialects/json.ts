import { JSON_SYNTAX, parseJsonTree } from '../data/json.js';
import { readData } from '../data/read.js';
import type { PlanText, Reading } from '../reading.js';

/** A list of tasks in JSON, whatever the file is called. */
export function readJson({ path, text, tag }: PlanText): Reading | undefined {
  const isJson = /\.json[c5]?$/i.test(path) || /^(?:\[\s*)?\{\s*["/]/.test(text.trimStart());
  return isJson ? readData(parseJsonTree(text), { text, tag, syntax: JSON_SYNTAX }) : undefined;
}
