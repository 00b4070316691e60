import { readBoxes, readPhaseHeadings } from './dialects/boxes.js';
import { readFrontMatter } from './dialects/front-matter.js';
import { readJson } from './dialects/json.js';
import { readTables } from './dialects/tables.js';
import { readTaskElements } from './dialects/task-elements.js';
import { readYaml } from './dialects/yaml.js';
import type { Reading } from './reading.js';
import type { PlanText } from './markdown/document.js';

/** Gives nothing for a file of another kind, and throws a `Refusal` for a faulty one of its own. */
type Dialect = (file: PlanText) => Reading | undefined;

/** The first that can read a file is used. No tick may change which one that is. */
export const DIALECTS: readonly Dialect[] = [
  readYaml,
  readJson,
  readFrontMatter,
  readTaskElements,
  readTables,
  readPhaseHeadings,
  readBoxes,
];
