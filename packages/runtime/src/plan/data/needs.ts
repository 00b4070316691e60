import type { Need } from '../reading.js';
import { fields, textsIn, textsOf, type Value } from './value.js';

const LISTS = ['dependson', 'dependencies', 'depends', 'deps', 'blockedby'];
const REFERENCES = ['dependsonid', 'dependson', 'taskid', 'storyid', 'id', 'target', 'task', 'story', 'title', 'name'];
/** Kinds of link that keep nothing waiting. */
const MERE_LINK = /^(?:relate[sd]|parent|child|discovered|duplicate|soft|optional)/i;

export function needsOf(phase: Value): Need[] | undefined {
  const lists = fields(phase, LISTS);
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
  const [reference] = fields(item, [...REFERENCES, ...LISTS, 'requires', 'after']);
  if (reference) return (reference.type === 'array' ? reference.children : [reference]).flatMap(namesIn);
  return fields(item, ['blocks']).length > 0 ? [] : textsOf(item);
}
