/** The folder around a plan, before and after a phase moved it. Both are from the repository's root. */
export interface Move {
  from: string;
  to: string;
}

/** Where a path lies after the move. One outside the folder stays. */
export function pathAfter({ from, to }: Move, path: string): string {
  return path.startsWith(`${from}/`) ? to + path.slice(from.length) : path;
}
