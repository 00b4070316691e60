import type { Tree } from '@nx/devkit';
import { stateFilesOf } from 'nx-ralph/internal';

/** Prettier and oxfmt both read it. */
const IGNORE_FILE = '.prettierignore';
const SET_UP = /^\.prettier|^prettier\.config\.|^\.oxfmtrc|^oxfmt\.config\./;
const HEADING = '# Written by Ralph';

const PATTERNS = [stateFilesOf('PRD.md'), stateFilesOf('*.md')].flatMap(({ progress, failure, log }) => [
  progress,
  failure,
  log,
]);
const BLOCK = [HEADING, `${stateFilesOf('PRD.md').folder}/`, ...PATTERNS];

/** Ralph's files have the formatter's default style. They cannot follow other settings, and the log quotes agents. */
export function keepFromFormatter(tree: Tree): void {
  const text = tree.read(IGNORE_FILE, 'utf-8') ?? '';
  if (text.includes(HEADING) || !tree.children('').some((name) => SET_UP.test(name))) return;
  const lines = [...(text === '' ? [] : [text.replace(/\r?\n$/, ''), '']), ...BLOCK, ''];
  tree.write(IGNORE_FILE, lines.join(text.includes('\r\n') ? '\r\n' : '\n'));
}

export function returnToFormatter(tree: Tree): void {
  const text = tree.read(IGNORE_FILE, 'utf-8') ?? '';
  const at = text.indexOf(HEADING);
  if (at < 0) return;
  const after = text.slice(at).split(/(?<=\n)/);
  const rest =
    text.slice(0, at).replace(/(?<=\n)\r?\n$/, '') + after.filter((line) => !BLOCK.includes(line.trim())).join('');
  if (rest === '') tree.delete(IGNORE_FILE);
  else tree.write(IGNORE_FILE, rest);
}
