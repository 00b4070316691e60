/** The strongly connected components, each after all that it uses (Kosaraju's algorithm). */
export function circlesOf<T>(names: readonly T[], usesOf: (name: T) => readonly T[]): T[][] {
  const users = new Map(names.map((name): [T, T[]] => [name, []]));
  for (const name of names) for (const used of usesOf(name)) users.get(used)?.push(name);
  const [seen, assigned] = [new Set<T>(), new Set<T>()];
  return names
    .flatMap((name) => walk(name, (each) => users.get(each) ?? [], seen))
    .reverse()
    .map((name) => walk(name, usesOf, assigned))
    .filter((circle) => circle.length > 0);
}

/** What can be reached and was not `seen`, each after its successors. It keeps its own stack, for long chains. */
function walk<T>(start: T, successorsOf: (name: T) => readonly T[], seen: Set<T>): T[] {
  const finished: T[] = [];
  const path = seen.has(start) ? [] : [{ name: start, next: 0 }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    seen.add(top.name);
    const successor = successorsOf(top.name)[top.next++];
    if (successor === undefined) {
      finished.push(top.name);
      path.pop();
    } else if (!seen.has(successor)) {
      path.push({ name: successor, next: 0 });
    }
  }
  return finished;
}
