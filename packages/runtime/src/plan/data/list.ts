import { count, listSome } from '../../text/words.js';
import { DEFAULT_TAG, Refusal, type Warning } from '../reading.js';
import { flagOf } from './marks.js';
import { fields, keyOf, textsIn, type Value } from './value.js';

export const LISTS = ['stories', 'userstories', 'tasks', 'items', 'phases'];
/** These are the plan only where no list above has marks. */
const LESSER_LISTS = ['features', 'todos', 'issues'];

/** The part of a file that is the plan: all of it, or one tag of Task Master's. */
export function chooseTag(root: Value, wanted: string = DEFAULT_TAG): Value {
  const tags = root.children.filter((child) => child.key && fields(child, ['tasks'])[0]?.type === 'array');
  if (tags.length === 0 || listsIn(root, [...LISTS, ...LESSER_LISTS]).length > 0) return root;
  const isDefault = wanted === DEFAULT_TAG;
  const tag = tags.find(({ key }) => key?.written === wanted) ?? (isDefault && tags.length === 1 ? tags[0] : undefined);
  if (tag && listsIn(tag, ['tasks']).length > 0) return tag;
  const others = tags.flatMap((other) => (other === tag ? [] : (other.key?.written ?? [])));
  throw new Refusal(
    tag?.line ?? root.line,
    tag ? `no phases under the tag "${tag.key?.written}"` : `there is no tag "${wanted}"`,
    others.length > 0 ? `Choose one of ${listSome(others)} with --plan-tag.` : 'Add tasks to it.',
  );
}

/** The items that are the phases, and a warning for each other list that looks like work. */
export function chooseList(plan: Value): { items: Value[]; warnings: Warning[] } {
  if (plan.type === 'array') return { items: plan.children.flatMap(ungroup), warnings: [] };
  const [usual, lesser] = [listsIn(plan, LISTS), listsIn(plan, LESSER_LISTS)];
  const best = [usual.filter(hasMarks), lesser.filter(hasMarks), usual, lesser].find((lists) => lists.length > 0);
  const list = onlyOf(best ?? []);
  const items = list?.children.flatMap(ungroup) ?? [];
  const isWork = (other: Value): boolean =>
    other.type === 'array' && (hasMarks(other) || (usual.includes(other) && other.children.length > items.length));
  const unread = plan.children.filter((other) => other !== list && isWork(other));
  const [first] = unread;
  if (!list && first) {
    throw new Refusal(
      first.line,
      `no phases; Ralph does not know the list "${first.key?.written}"`,
      'Rename it "tasks".',
    );
  }
  const warnings = unread
    .filter(({ children }) => children.length >= 2 && 3 * children.length >= items.length)
    .map(({ line, key, children }) => ({
      line,
      text: `passed over ${count(children.length, 'item')} in "${key?.written}", since "${list?.key?.written}" is the plan. Move them there if they are work.`,
    }));
  return { items, warnings };
}

function listsIn(object: Value, names: readonly string[]): Value[] {
  const lists = fields(object, names).filter((list) => list.type === 'array' && list.children.length > 0);
  return lists.sort((a, b) => a.start - b.start);
}

function onlyOf([first, second]: readonly Value[]): Value | undefined {
  if (!second) return first;
  throw new Refusal(
    second.line,
    `both "${first?.key?.written}" and "${second.key?.written}" could be the list of phases`,
    'Merge the two lists, or rename the one that is not the plan.',
  );
}

function hasMarks(list: Value): boolean {
  return list.children.some((item) => flagOf(item) !== undefined || listsIn(item, LISTS).some(hasMarks));
}

/** An item with no mark of its own, and a list of marked items, only groups them. */
function ungroup(item: Value): Value[] {
  const list = flagOf(item) ? undefined : onlyOf(listsIn(item, LISTS));
  return list && hasMarks(list) ? list.children.flatMap(ungroup) : [item];
}

/** The method's own tools accept no others. */
export const STORY_WORDS = { done: 'done', doing: 'in-progress', open: 'backlog' };

const NOT_A_STORY = /^epic-[^-]+$|-retro(?:spective)?$/i;

/** The stories of BMAD's sprint-status.yaml, such as `1-2-open-the-vents: done`, as the objects that a list would hold. */
export function storiesByStatus(plan: Value): Value[] | undefined {
  const [map] = fields(plan, ['developmentstatus']);
  if (map?.type !== 'object') return undefined;
  const [folder] = textsIn(plan, ['storylocation']);
  return map.children.flatMap((status): Value[] => {
    const { written = '', start = status.start } = status.key ?? {};
    if (NOT_A_STORY.test(written)) return [];
    const words = written.replace(/^(?:\d+[a-z]?[-.]){2}/, '').replace(/[-_]+/g, ' ');
    const texts = {
      id: written,
      title: words.charAt(0).toUpperCase() + words.slice(1),
      description: `Read its story, ${written}.md${folder ? ` in ${folder}` : ''}, or else its epic.`,
    };
    const named = (name: string, value: Value): Value => ({ ...value, key: keyOf(name, start, start) });
    const children = Object.entries(texts).map(([name, literal]) =>
      named(name, { ...status, type: 'literal', literal }),
    );
    return [{ ...status, start, type: 'object', children: [...children, named('status', status)] }];
  });
}
