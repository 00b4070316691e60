import { oneLine } from '../../text/words.js';
import { COMMANDS, NO_ALLOWANCES, readAllowances, readCommand, readPaths, readTier } from '../directives.js';
import type { Edit, Phase } from '../plan.js';
import { DEFAULT_TAG, Refusal, type Entry, type Need, type Reading } from '../reading.js';
import { isPostponed } from '../status.js';
import { chooseList, chooseTag, LISTS, storiesByStatus, STORY_WORDS } from './list.js';
import { readMarks, vocabularyOf, type Vocabulary } from './marks.js';
import { fields, textsIn, textsOf, type Syntax, type Value } from './value.js';

interface DataFile {
  text: string;
  syntax: Syntax;
  tag?: string;
}

// Names are compared in lower case, without `_` and `-`.
const TITLES = ['title', 'task', 'name', 'description', 'content'];
const DETAILS = ['description', 'details', 'notes'];
const CRITERIA = ['acceptance', 'acceptancecriteria', 'steps', 'stepstoverify', 'subtasks', 'tests', ...LISTS];
const CHECKLISTS = ['verification', 'successcriteria', 'acceptancecriteria', 'definitionofdone', 'qualitygates'];
const OWN_CRITERIA = [...new Set([...CRITERIA, 'criteria', 'teststrategy', ...CHECKLISTS])];
const USE_AN_ALLOWANCE = 'Use "check changes", "failing checks" or "no proof".';
const PRIORITIES = ['critical', 'high', 'medium', 'low'];

/** Reads the plan in a tree of JSON or YAML. */
export function readData(root: Value, file: DataFile): Reading {
  const plan = chooseTag(root, file.tag);
  const stories = storiesByStatus(plan);
  const { items, warnings } = stories ? { items: stories, warnings: [] } : chooseList(plan);
  if (items.length === 0) {
    const remedy = 'List them under "stories", "userStories", "tasks", "items" or "phases".';
    throw new Refusal(root.line, 'no phases', remedy);
  }

  const tag = plan.key?.written;
  const vocabulary = vocabularyOf(items);
  // Task Master accepts no other word.
  if (tag !== undefined) vocabulary.words.done ??= 'done';
  if (stories) vocabulary.words = STORY_WORDS;
  const entries = items.map((item) => readEntry(item, vocabulary, file));
  const about = [plan, ...(tag === undefined ? [] : fields(plan, ['metadata']))];
  const goal = about.flatMap((part) => textsIn(part, ['description', 'overview', 'goal', 'goals']));
  const otherTags = tag === undefined ? [] : root.children.filter((other) => other !== plan);
  return {
    format: file.syntax.format,
    title: oneLine(textsIn(plan, ['title', 'name', 'project'])[0] ?? ''),
    goal,
    prose: [...goal, ...otherTags.map(({ start, end }) => file.text.slice(start, end))],
    checklist: textsIn(plan, CHECKLISTS),
    entries: tag === undefined || tag === DEFAULT_TAG ? entries : entries.map((entry) => keyedUnder(tag, entry)),
    warnings,
  };
}

/** Every tag counts its tasks from 1, and all share one history. */
function keyedUnder(tag: string, entry: Entry): Entry {
  const { title } = entry.content;
  return { ...entry, key: { name: oneLine(`${tag}/${entry.id ?? title}`), detail: title } };
}

function readEntry(phase: Value, vocabulary: Vocabulary, file: DataFile): Entry {
  if (phase.type !== 'object') {
    throw new Refusal(phase.line, 'a phase must be an object', `Write it as ${file.syntax.example}.`);
  }
  const id = oneLine(textsIn(phase, ['id'])[0] ?? '') || undefined;
  const [name = id ?? ''] = textsIn(phase, TITLES);
  const title = oneLine(name);
  if (!title) throw new Refusal(phase.line, 'a phase with no title', 'Give it a "title" or a "description".');
  const details = new Set([name, ...textsIn(phase, DETAILS)]);
  details.delete(title);
  const { state, marks } = readMarks(phase, vocabulary, file);
  const [tier] = fields(phase, ['tier']).flatMap((value) => textsOf(value).map((word) => readTier(word, value.line)));
  const isFlagged = fields(phase, ['optional']).some(({ literal }) => String(literal).toLowerCase() === 'true');
  const optional = isFlagged || isPostponed(state);
  return {
    id,
    needs: needsOf(phase),
    state,
    content: {
      line: phase.line,
      title,
      description: [...details].join('\n\n'),
      priority: priorityOf(phase),
      criteria: textsIn(phase, OWN_CRITERIA),
      verify: textsIn(phase, ['verify']),
      files: fields(phase, ['files', 'expectedfiles']).flatMap(pathsOf),
      tier,
      project: textsIn(phase, ['project'])[0],
      ...Object.fromEntries(COMMANDS.map((kind) => [kind, fields(phase, [kind]).map(commandOf)[0]])),
      allow: allowOf(phase),
    },
    span: { start: phase.start, end: phase.end, marks, disarm: disarm(phase), optional },
  };
}

function commandOf(value: Value): string | undefined {
  const kind = COMMANDS.find((each) => each === value.key?.name);
  return kind && readCommand(kind, textsOf(value)[0] ?? '');
}

function pathsOf(value: Value): string[] {
  if (value.type === 'literal') return textsOf(value).flatMap(readPaths);
  return value.children.flatMap((child) => (child.type === 'object' ? textsIn(child, ['path']) : textsOf(child)));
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
  const allow = { ...NO_ALLOWANCES };
  for (const value of fields(phase, ['allow'])) {
    const granted = value.children.flatMap(({ key, literal }) => (literal === true && key ? key.written : []));
    for (const text of value.type === 'object' ? granted : textsOf(value)) {
      const allowances = readAllowances(text);
      if (!allowances) throw new Refusal(value.line, `cannot allow "${oneLine(text, 40)}"`, USE_AN_ALLOWANCE);
      for (const allowance of allowances) allow[allowance] = true;
    }
  }
  return allow;
}

/** Each property goes with the comma before it, or where none is kept before it, with the one after it. */
function disarm({ children }: Value): Edit[] {
  const isPower = (value: Value): boolean => ['verify', 'allow'].includes(value.key?.name ?? '') || !!commandOf(value);
  const firstKept = children.findIndex((child) => !isPower(child));
  return children.flatMap((child, index) => {
    if (!isPower(child)) return [];
    const [start, end] =
      index < firstKept ? [child.key?.start, children[index + 1]?.key?.start] : [children[index - 1]?.end, child.end];
    return { start: start ?? child.start, end: end ?? child.end, text: '' };
  });
}

const DEPENDENCIES = ['dependson', 'dependencies', 'depends', 'deps', 'blockedby'];
const REFERENCES = ['dependsonid', 'dependson', 'taskid', 'storyid', 'id', 'target', 'task', 'story', 'title', 'name'];
/** Kinds of link that keep nothing waiting. */
const MERE_LINK = /^(?:relate[sd]|parent|child|discovered|duplicate|soft|optional)/i;

function needsOf(phase: Value): Need[] | undefined {
  const lists = fields(phase, DEPENDENCIES);
  if (lists.length === 0) return undefined;
  return lists.flatMap((list) =>
    (list.type === 'array' ? list.children : [list]).flatMap((item) =>
      namesIn(item).map((text): Need => {
        // Under the other names, a word may as well be a package.
        const isReference = item.type === 'object' || /^#?\d+(?:\.\d+)*$/.test(text);
        const unknown = list.key?.name === 'dependson' ? undefined : isReference ? 'warn' : 'ignore';
        return { text, line: list.line, unknown };
      }),
    ),
  );
}

/** A dependency is a name, an object that holds one, or an object with lists such as `blockedBy`. */
function namesIn(item: Value): string[] {
  if (item.type !== 'object') return textsOf(item);
  if (textsIn(item, ['type', 'dependencytype']).some((type) => MERE_LINK.test(type))) return [];
  const [reference] = fields(item, [...REFERENCES, ...DEPENDENCIES, 'requires', 'after']);
  if (reference) return (reference.type === 'array' ? reference.children : [reference]).flatMap(namesIn);
  return fields(item, ['blocks']).length > 0 ? [] : textsOf(item);
}
