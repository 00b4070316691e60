export interface LineReader {
  add(text: string): void;
  /** Hands on a last line that has no line break. */
  end(): void;
}

/** Splits a stream into lines. What a line holds beyond `maxLength` is dropped, so an endless one costs no memory. */
export function readLines(onLine: (line: string) => void, maxLength = 8 * 1024 * 1024): LineReader {
  let pending = '';
  const keep = (piece: string): void => {
    if (pending.length < maxLength) pending += piece.slice(0, maxLength - pending.length);
  };
  const flush = (): void => {
    const line = pending;
    pending = '';
    onLine(line.endsWith('\r') ? line.slice(0, -1) : line);
  };
  return {
    add(text) {
      const pieces = text.split('\n');
      const rest = pieces.pop() ?? '';
      for (const piece of pieces) {
        keep(piece);
        flush();
      }
      keep(rest);
    },
    end() {
      if (pending !== '') flush();
    },
  };
}
