import { readJson, type Tree } from '@nx/devkit';
import { applyEdits, createScanner, findNodeAtLocation, modify, parseTree, type JSONPath } from 'jsonc-parser';

/** The value at a path, or undefined where the file has none. */
export function readInJson(tree: Tree, file: string, path: JSONPath): unknown {
  return path.reduce<unknown>((value, key) => (value as Record<string, unknown>)?.[key], readJson(tree, file));
}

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

/** Takes out one value with its comma. The comments around it stay, which jsonc-parser's own removal would drop. */
export function removeInJson(tree: Tree, file: string, path: JSONPath): void {
  const text = tree.read(file, 'utf-8') ?? '';
  const root = parseTree(text);
  const value = root && findNodeAtLocation(root, path);
  const node = value?.parent?.type === 'property' ? value.parent : value;
  const siblings = node?.parent?.children;
  if (!node || !siblings) return;

  const before = siblings[siblings.indexOf(node) - 1];
  const isLast = node === siblings.at(-1);
  const holder = isLast && before ? before : node;
  const scanner = createScanner(text, true);
  scanner.setPosition(holder.offset + holder.length);
  scanner.scan();
  const comma =
    text[scanner.getTokenOffset()] === ',' ? [{ offset: scanner.getTokenOffset(), length: 1, content: '' }] : [];
  const space = /(\r?\n)?[ \t]*$/.exec(text.slice(Math.max(0, node.offset - 200), node.offset))?.[0].length ?? 0;
  tree.write(
    file,
    applyEdits(text, [...comma, { offset: node.offset - space, length: node.length + space, content: '' }]),
  );
}
