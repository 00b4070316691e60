import { readData } from '../data/read.js';
import { parseYaml, YAML } from '../data/yaml.js';
import type { PlanText, Reading } from '../reading.js';

/** A list of tasks in YAML, with the same names as in JSON. */
export function readYaml({ path, text, tag }: PlanText): Reading | undefined {
  return /\.ya?ml$/i.test(path) ? readData(parseYaml(text), { text, tag, syntax: YAML }) : undefined;
}
