/** What a box, a heading or a row calls a piece of work. */
export interface Name {
  id?: string;
  title: string;
}

/** Finds the same work where a file names it twice, as in a summary and in the details. */
export class NameIndex<T> {
  readonly #byTitle = new Map<string, [Name, T][]>();
  readonly #byId = new Map<string, [Name, T][]>();

  constructor(items: readonly T[], nameOf: (item: T) => Name) {
    for (const item of items) {
      const name = nameOf(item);
      add(this.#byTitle, titleOf(name.title), [name, item]);
      add(this.#byId, idOf(name), [name, item]);
    }
  }

  /** Nothing where several fit. */
  find(name: Name): T | undefined {
    if (this.#byTitle.size === 0) return undefined;
    // "Lending - lend a packet" sums up "Lending".
    const dash = name.title.search(/ [-–—] /);
    const titled =
      this.#byTitle.get(titleOf(name.title)) ?? this.#byTitle.get(titleOf(name.title.slice(0, Math.max(0, dash))));
    const numbered = name.id ? this.#byId.get(idOf(name)) : undefined;
    if (!titled && !numbered) return undefined;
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

function add<T>(index: Map<string, T[]>, key: string, value: T): void {
  const known = index.get(key);
  if (known) known.push(value);
  else if (key) index.set(key, [value]);
}

/** Numbers start again in each part of a long plan, so an id alone is not enough. */
function areAkin(one: Name, other: Name): boolean {
  const words = new Set(wordsOf(one.title).filter((word) => word.length > 3));
  return one.title === one.id || other.title === other.id || wordsOf(other.title).some((word) => words.has(word));
}

function wordsOf(title: string): string[] {
  return titleOf(title).split(' ');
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
