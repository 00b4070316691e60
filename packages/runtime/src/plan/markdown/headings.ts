import { readLabel, readStage, readUnit } from './label.js';
import { NameIndex, type Name } from './names.js';
import { withoutStamp } from './stamp.js';
import type { Line } from './line.js';

export interface Heading {
  line: Line;
  /** Itself and those that it stands under, the nearest first. */
  chain: readonly Heading[];
}

/** The headings of a file, as a tree. */
export class Headings {
  readonly all: Heading[] = [];
  readonly #byLine: (Heading | undefined)[];
  #byName?: NameIndex<Heading>;

  constructor(lines: readonly Line[]) {
    this.#byLine = lines.map((line) => {
      if (line.kind !== 'heading') return this.all.at(-1);
      const chain = this.all.at(-1)?.chain.filter((above) => above.line.marker.length < line.marker.length) ?? [];
      const heading = { line, chain };
      chain.unshift(heading);
      this.all.push(heading);
      return heading;
    });
  }

  /** The headings over a line, the nearest first. A heading's own line counts as beneath it. */
  over(line: number): readonly Heading[] {
    return this.#byLine[line - 1]?.chain ?? [];
  }

  /** The one heading of this name, unless the line that names it lies beneath it. */
  named(name: Name, from: number): Heading | undefined {
    const over = this.over(from);
    if (over.length === this.all.length) return undefined;
    this.#byName ??= new NameIndex(this.all, nameOf);
    const heading = this.#byName.find(name);
    return heading && over.includes(heading) ? undefined : heading;
  }
}

export function nameOf({ line: { text } }: Heading): Name {
  return readUnit(text) ?? readStage(text) ?? readLabel(withoutStamp(text));
}
