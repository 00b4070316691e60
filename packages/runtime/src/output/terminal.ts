/** Where a run prints. `process` is one. */
export interface Terminal {
  stdout: Screen;
  stderr: Screen;
}

export interface Screen {
  write(text: string): unknown;
  on?(event: 'error', listener: () => void): unknown;
  isTTY?: boolean;
  columns?: number;
}

const watched = new WeakSet<Screen>();
const broken = new WeakSet<Screen>();

/** Writes for as long as someone reads: a closed pipe or a lost terminal must not end a run. */
export function writeTo(screen: Screen, text: string): void {
  if (text === '' || broken.has(screen)) return;
  if (!watched.has(screen)) {
    watched.add(screen);
    screen.on?.('error', () => broken.add(screen));
  }
  try {
    screen.write(text);
  } catch {
    broken.add(screen);
  }
}
