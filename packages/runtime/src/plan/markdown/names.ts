import { groupBy } from '../../text/group.js';

/** What a box, a heading or a row calls a piece of work. */
export interface Name {
  id?: string;
  title: string;
}

/** Finds the same work where a file names it twice, as in a summary and in the details. */
export class NameIndex<T> {
  readonly #byTitle: Map<string, [Name, T][]>;
  readonly #byId: Map<string, [Name, T][]>;

  constructor(items: readonly T[], nameOf: (item: T) => Name) {
    const named = items.map((item): [Name, T] => [nameOf(item), item]);
    this.#byTitle = groupBy(named, ([name]) => titleOf(name.title));
    this.#byTitle.delete('');
    this.#byId = groupBy(named, ([name]) => idOf(name));
  }

  /** Nothing where several fit. */
  find(name: Name): T | undefined {
    if (this.#byTitle.size === 0) return undefined;
    // "Lending - lend a packet" sums up "Lending".
    const dash = name.title.search(/ [-–—] /);
    const titled =
      this.#byTitle.get(titleOf(name.title)) ?? this.#byTitle.get(titleOf(name.title.slice(0, Math.max(0, dash))));
    const numbered = idOf(name) ? this.#byId.get(idOf(name)) : undefined;
    return (
      only(titled, (other) => !numberOf(name) || !numberOf(other) || numberOf(name) === numberOf(other)) ??
      only(numbered, (other) => areAkin(name, other))
    );
  }
}

/** Among more namesakes than this, no name picks one out. */
const MOST_NAMESAKES = 50;

function only<T>(found: readonly [Name, T][] = [], fits: (name: Name) => boolean): T | undefined {
  const [first, second] = found.length > MOST_NAMESAKES ? [] : found.filter(([name]) => fits(name));
  return second ? undefined : first?.[1];
}

/** Numbers start again in each part of a long plan, so an id alone is not enough. */
function areAkin(one: Name, other: Name): boolean {
  const [own, others] = [titleOf(one.title).split(' '), titleOf(other.title).split(' ')];
  return (
    one.title === one.id || other.title === other.id || own.some((word) => word.length > 3 && others.includes(word))
  );
}

function titleOf(title: string): string {
  return title
    .replace(/(?:\([^()]*\)|[^\p{L}\p{N}])+/gu, ' ')
    .trim()
    .toLowerCase();
}

function idOf({ id = '' }: Name): string {
  return id.toLowerCase().replace(/[\s#]|(?<!\d)0+(?=\d)/g, '');
}

function numberOf(name: Name): string {
  return /\d[\d.-]*[a-z]?$/.exec(idOf(name))?.[0] ?? '';
}
