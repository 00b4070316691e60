/** One line of a patch, with its numbers in the old file and the new. */
interface Row {
  kind: 'added' | 'removed' | 'same' | 'heading';
  before?: number;
  after?: number;
  text: string;
}

/** Characters that would make code read otherwise than it runs. */
const INVISIBLE = /[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu;

export function rowsOf(patch: string): Row[] {
  let [before, after] = [0, 0];
  const spelt = (letter: string): string => `<U+${letter.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;
  const lines = patch.split('\n').slice(0, -1);
  return lines.map((line): Row => {
    const text = line.replace(INVISIBLE, spelt);
    if (line.startsWith('+')) return { kind: 'added', after: after++, text };
    if (line.startsWith('-')) return { kind: 'removed', before: before++, text };
    if (line.startsWith(' ') || line === '') return { kind: 'same', before: before++, after: after++, text };
    const start = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (start) [before, after] = [Number(start[1]), Number(start[2])];
    return { kind: 'heading', text };
  });
}
