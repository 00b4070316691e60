import type { Tree } from '@nx/devkit';
import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath } from 'jsonc-parser';

/** Sets one value and keeps the rest of the file as it is. Nx's own `updateJson` drops comments. */
export function setInJson(tree: Tree, file: string, path: JSONPath, value: unknown): void {
  const text = tree.read(file, 'utf-8') ?? '{}\n';
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length };
  tree.write(file, applyEdits(text, modify(text, path, value, { formattingOptions })));
}

/** Adds a text to the end of a list. A list on one line stays on it. */
export function appendInJson(tree: Tree, file: string, path: JSONPath, item: string): void {
  const text = tree.read(file, 'utf-8') ?? '{}\n';
  const root = parseTree(text);
  const list = root && findNodeAtLocation(root, path);
  const last = list?.children?.at(-1);
  if (!list || !last) return setInJson(tree, file, path, [item]);
  const end = last.offset + last.length;
  const gap = /\r?\n[ \t]*$/.exec(text.slice(list.offset, last.offset))?.[0] ?? ' ';
  tree.write(file, `${text.slice(0, end)},${gap}${JSON.stringify(item)}${text.slice(end)}`);
}
