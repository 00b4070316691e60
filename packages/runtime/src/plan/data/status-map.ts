import { fields, keyOf, textsIn, type Value } from './value.js';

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
