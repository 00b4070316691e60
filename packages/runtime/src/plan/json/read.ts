import { oneLine } from '../../text/words.js';
import { readAllowances, readMeasure, readMigration, readPaths, readTier } from '../directives.js';
import type { Edit } from '../edit.js';
import type { Phase } from '../plan.js';
import type { Entry, Need, Reading } from '../reading.js';
import { LIMITS, Refusal, tooManyPhases } from '../refusal.js';
import { flagOf, readMarks, vocabularyOf, type Vocabulary } from './marks.js';
import { fields, parseTree, textsOf, type Value } from './tree.js';

// Names are compared in lower case, without `_` and `-`.
const LISTS = ['stories', 'userstories', 'tasks', 'items', 'phases'];
const TITLES = ['title', 'task', 'name', 'description'];
const DETAILS = ['description', 'details', 'notes'];
const CRITERIA = ['acceptance', 'acceptancecriteria', 'steps', 'stepstoverify', 'subtasks', 'tests', ...LISTS];
const CHECKLISTS = ['verification', 'successcriteria', 'acceptancecriteria', 'definitionofdone', 'qualitygates'];
const OWN_CRITERIA = [...new Set([...CRITERIA, 'criteria', 'teststrategy', ...CHECKLISTS])];
const PRIORITIES = ['critical', 'high', 'medium', 'low'];

export function readJson(text: string): Reading {
  const root = parseTree(text);
  const phases =
    (root.type === 'array' ? root : (listIn(root) ?? listIn(root, ['features'])))?.children.flatMap(ungroup) ?? [];
  if (phases.length === 0) {
    throw new Refusal(
      root.line,
      'no phases',
      'List them under "stories", "userStories", "tasks", "items" or "phases".',
    );
  }
  const excess = phases[LIMITS.phases];
  if (excess) throw tooManyPhases(excess.line);
  const vocabulary = vocabularyOf(phases, text);
  return {
    title: oneLine(textsIn(root, ['title', 'name', 'project'])[0] ?? ''),
    prose: textsIn(root, ['description', 'overview', 'goal', 'goals']),
    checklist: textsIn(root, CHECKLISTS),
    entries: phases.map((phase) => readEntry(phase, vocabulary, text)),
  };
}

function listIn(object: Value, names: readonly string[] = LISTS): Value | undefined {
  const lists = fields(object, names).filter((list) => list.type === 'array' && list.children.length > 0);
  const [first, second] = lists.sort((a, b) => a.start - b.start);
  if (!second) return first;
  throw new Refusal(
    second.line,
    `both "${first?.key?.written}" and "${second.key?.written}" could be the list of phases`,
    'Merge the two lists, or rename the one that is not the plan.',
  );
}

/** An item with no mark of its own, and a list of marked items, only groups them. */
function ungroup(item: Value): Value[] {
  if (item.type !== 'object') {
    throw new Refusal(item.line, 'a phase must be an object', 'Write it as { "title": "…", "passes": false }.');
  }
  const members = flagOf(item) ? [] : (listIn(item)?.children ?? []);
  return members.some(flagOf) ? members.flatMap(ungroup) : [item];
}

function readEntry(phase: Value, vocabulary: Vocabulary, text: string): Entry {
  const id = oneLine(textsIn(phase, ['id'])[0] ?? '') || undefined;
  const [name = id ?? ''] = textsIn(phase, TITLES);
  const title = oneLine(name);
  if (!title) throw new Refusal(phase.line, 'a phase with no title', 'Give it a "title" or a "description".');
  const details = new Set([name, ...textsIn(phase, DETAILS)]);
  details.delete(title);
  const { state, marks } = readMarks(phase, vocabulary, text);
  const [tier] = fields(phase, ['tier']).flatMap((value) => textsOf(value).map((word) => readTier(word, value.line)));
  const isOptional = fields(phase, ['optional']).some(({ literal }) => String(literal).toLowerCase() === 'true');
  return {
    id,
    needs: needsOf(phase),
    content: {
      line: phase.line,
      title,
      description: [...details].join('\n\n'),
      done: state === 'done',
      doing: state === 'doing',
      priority: priorityOf(phase),
      criteria: textsIn(phase, OWN_CRITERIA),
      steps: [],
      verify: textsIn(phase, ['verify']),
      files: fields(phase, ['files', 'expectedfiles']).flatMap(pathsOf),
      tier,
      project: textsIn(phase, ['project'])[0],
      measure: measureOf(fields(phase, ['measure'])),
      migration: migrationOf(fields(phase, ['migration'])),
      allow: allowOf(phase),
    },
    span: {
      start: phase.start,
      end: phase.end,
      marks,
      disarm: disarm(phase),
      optional: isOptional || state === 'dropped',
    },
  };
}

function textsIn(object: Value, names: readonly string[]): string[] {
  return fields(object, names).flatMap(textsOf);
}

function measureOf(values: readonly Value[]): string | undefined {
  return readMeasure(values.flatMap(textsOf)[0] ?? '');
}

function migrationOf(values: readonly Value[]): string | undefined {
  return readMigration(values.flatMap(textsOf)[0] ?? '');
}

function pathsOf(value: Value): string[] {
  if (value.type === 'literal') return textsOf(value).flatMap(readPaths);
  return value.children.flatMap((child) => (child.type === 'object' ? textsIn(child, ['path']) : textsOf(child)));
}

function needsOf(phase: Value): Need[] | undefined {
  const lists = fields(phase, ['dependson', 'dependencies', 'depends', 'deps', 'blockedby']);
  const needs = lists.flatMap((list) =>
    textsOf(list).map((text) => ({ text, line: list.line, loose: list.key?.name !== 'dependson' })),
  );
  return lists.length > 0 ? needs : undefined;
}

function priorityOf(phase: Value): number | undefined {
  const [value] = fields(phase, ['priority']);
  const word = value && textsOf(value)[0]?.toLowerCase();
  if (!value || word === undefined || /^(?:none|n\/a|-)$/.test(word)) return undefined;
  if (PRIORITIES.includes(word)) return PRIORITIES.indexOf(word);
  if (/^p?-?\d+(?:\.\d+)?$/.test(word)) return Number(word.replace('p', ''));
  throw new Refusal(value.line, `unknown priority "${oneLine(word, 40)}"`, 'Use a number, or high, medium or low.');
}

function allowOf(phase: Value): Phase['allow'] {
  const allow = { checkChanges: false, failingChecks: false };
  for (const value of fields(phase, ['allow'])) {
    const granted = value.children.flatMap(({ key, literal }) => (literal === true && key ? key.written : []));
    for (const text of value.type === 'object' ? granted : textsOf(value)) {
      const allowances = readAllowances(text);
      if (!allowances) {
        throw new Refusal(
          value.line,
          `cannot allow "${oneLine(text, 40)}"`,
          'Use "check changes" or "failing checks".',
        );
      }
      for (const allowance of allowances) allow[allowance] = true;
    }
  }
  return allow;
}

/** Each property goes with the comma before it, or where none is kept before it, with the one after it. */
function disarm({ children }: Value): Edit[] {
  const isPower = (value: Value): boolean => {
    const name = value.key?.name;
    if (name === 'measure') return measureOf([value]) !== undefined;
    if (name === 'migration') return migrationOf([value]) !== undefined;
    return name === 'verify' || name === 'allow';
  };
  const firstKept = children.findIndex((child) => !isPower(child));
  return children.flatMap((child, index) => {
    if (!isPower(child)) return [];
    const [start, end] =
      index < firstKept ? [child.key?.start, children[index + 1]?.key?.start] : [children[index - 1]?.end, child.end];
    return { start: start ?? child.start, end: end ?? child.end, text: '' };
  });
}
