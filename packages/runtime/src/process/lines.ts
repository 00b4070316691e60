export interface LineReader {
  add(text: string): void;
  /** Hands on a last line that has no line break. */
  end(): void;
}

/** Splits a stream into lines. What a line holds beyond `maxLength` is dropped, so an endless one costs no memory. */
export function readLines(onLine: (line: string) => void, maxLength = 8 * 1024 * 1024): LineReader {
  let pending = '';
  const flush = (): void => {
    const line = pending;
    pending = '';
    onLine(line.endsWith('\r') ? line.slice(0, -1) : line);
  };
  return {
    add(text) {
      for (const [at, piece] of text.split('\n').entries()) {
        if (at > 0) flush();
        pending += piece.slice(0, maxLength - pending.length);
      }
    },
    end() {
      if (pending !== '') flush();
    },
  };
}
