import { join } from 'node:path';
import { UsageError } from '../../errors.js';
import { readMigration } from '../../plan/directives.js';
import type { Plan } from '../../plan/plan.js';
import { isInside, readIfPresent, readText, relativePath } from '../../text/files.js';
import { isRecord, parseJson } from '../../text/json.js';
import { count } from '../../text/words.js';
import { PROMPT_ONLY } from '../../checks/measure.js';
import { extendedPlan, newPlan, type Draft, type NewPhase } from './text.js';

const INTRO = 'The migrations that `nx migrate` listed, in its order. Ralph runs each generator itself.';
/** A phase's description holds 8,000 characters. The agent reads a longer prompt from its file. */
const LONGEST_QUOTE = 6000;
const LIST_AGAIN = 'Run "nx migrate latest" to have Nx write the list, or name the file: --migrations FILE.';

/** A phase for each migration in `file` that the `earlier` plan lacks. `root` is the workspace's. */
export function draftMigrations(path: string, earlier: Plan | undefined, list: { root: string; file: string }): Draft {
  if (earlier && !earlier.phases.some(({ migration }) => migration)) {
    throw new UsageError(`${path} holds another plan, and is left as it is.`, 'Give --plan a new file.');
  }
  const known = new Set(earlier?.phases.map(({ migration }) => migration));
  const listed = readList(list.root, list.file).filter(
    ({ migration }) => !known.has(migration) && known.add(migration),
  );
  const phases = listed.map((phase, at): NewPhase => {
    const previous = listed[at - 1] ?? earlier?.phases.at(-1);
    return { ...phase, needs: previous ? [{ title: previous.title }] : [] };
  });
  const findings = earlier && phases.length > 0 ? [`Added ${count(phases.length, 'migration')}.`] : [];
  if (earlier) return { plans: [extendedPlan(earlier, phases)], findings };
  return { plans: phases.length > 0 ? [newPlan(path, 'Nx migrations', INTRO, phases)] : [], findings };
}

function readList(root: string, file: string): Omit<NewPhase, 'needs'>[] {
  const shown = relativePath(root, file);
  const bytes = readIfPresent(file);
  if (!bytes)
    throw new UsageError(`There is no ${shown}. Nx writes none where an upgrade has no migration.`, LIST_AGAIN);
  const json = parseJson(bytes, shown);
  const entries: unknown = isRecord(json) && json.migrations;
  if (!Array.isArray(entries)) throw new UsageError(`${shown} has no list of "migrations".`, LIST_AGAIN);

  return entries.map((value: unknown, at) => {
    const entry = isRecord(value) ? value : {};
    const [name, owner, description, prompt] = ['name', 'package', 'description', 'prompt'].map((key) =>
      typeof entry[key] === 'string' ? entry[key] : '',
    );
    const id = `${owner}:${name}`;
    if (readMigration(`\`${id}\``) !== id) {
      throw new UsageError(`Migration ${at + 1} in ${shown} has no usable "package" and "name".`, LIST_AGAIN);
    }
    // An entry from before Nx knew prompts names no implementation either.
    const isPromptOnly = prompt && !entry.implementation && !entry.factory;
    const instructions = prompt ? readPrompt(root, prompt, id) : '';
    return {
      title: id,
      description: [description, instructions.length <= LONGEST_QUOTE && instructions].filter(Boolean).join('\n\n'),
      migration: isPromptOnly ? id + PROMPT_ONLY : id,
      // To change how projects are built and checked is what migrations are for.
      bullets: [...(prompt ? [`Follow the instructions in \`${prompt}\`.`] : []), 'allow: check changes, no proof'],
    };
  });
}

/** `nx migrate` copies each prompt into the workspace, and lists it by its path from the root. */
function readPrompt(root: string, path: string, id: string): string {
  const text = isInside(root, join(root, path)) && !/[`\r\n]/.test(path) ? readText(join(root, path)) : '';
  if (text.trim()) return text;
  throw new UsageError(`The prompt of ${id} is not in the workspace: ${path}.`, LIST_AGAIN);
}
