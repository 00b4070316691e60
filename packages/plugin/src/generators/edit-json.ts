import { readJson, readNxJson, type NxJsonConfiguration, type Tree } from '@nx/devkit';
import { applyEdits, createScanner, findNodeAtLocation, modify, parseTree, type JSONPath } from 'jsonc-parser';
import type { Options } from 'nx-ralph/runtime';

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

export function registerPlugin(tree: Tree, packageName: string): void {
  if (pluginEntry(tree, packageName).at >= 0) return;
  adoptInherited(tree, 'plugins');
  appendInJson(tree, 'nx.json', ['plugins'], packageName);
}

/** A key in nx.json hides the whole of that key in the file it `extends`, so it is copied before it is edited. */
export function adoptInherited(tree: Tree, key: keyof NxJsonConfiguration): void {
  const inherited = readNxJson(tree)?.[key];
  if (inherited !== undefined && !(key in readJson(tree, 'nx.json'))) setInJson(tree, 'nx.json', [key], inherited);
}

/** The plugin's place among those in nx.json, or -1, and its options where the entry is more than a name. */
export function pluginEntry(tree: Tree, packageName: string): { at: number; options?: Options } {
  const plugins = readNxJson(tree)?.plugins ?? [];
  const at = plugins.findIndex((each) => (typeof each === 'string' ? each : each.plugin) === packageName);
  return { at, options: typeof plugins[at] === 'object' ? (plugins[at].options ?? {}) : undefined };
}
