/** The one reader of shell. It finds the commands that a text may run, and runs nothing. */
import { posix } from 'node:path';
import { parse, type ParseEntry } from 'shell-quote';
import { isInProduct } from '../workspace/kinds/settings.js';
import { filesBehind, readCode } from './code.js';

/** One simple command. */
export interface ShellStep {
  /** Without their quotes. Variables are not expanded. */
  words: string[];
  folder: string;
  /** Another command reads its output. */
  isPiped: boolean;
}

/** What may stand before a program's name. */
const WRAPPER = /^(\w+=.*|env|cross-env|npx|bunx|pnpm|yarn|exec|uv|poetry|run|c8|nyc|time|then|else|do|if|!)$/s;
const BY_PATH = /^python3? -m |^(?:node(?: --\S+)* )?\S*node_modules\/\S*?([\w-]+)(?:\.[cm]?js)?(?= |$)/;
const TAKES_FOLDER = /^(npm|pnpm|yarn|bun|make|deno|uv|poetry|env)$/;
const SHELL = /(^|\/)((ba|da|z)?sh|cmd)(\.exe)?$/;
const FOLDER_FLAG = /^(?:--prefix|--dir|--directory|--cwd|-C)(?:=(.+))?$/;

/** Each line of a recipe has a shell of its own. In a script file, a `cd` holds for the lines after it. */
export function stepsOf(commands: string, start = '.', { isFile = false } = {}): ShellStep[] {
  const lines = commands.replace(/\\\r?\n/g, ' ').split('\n');
  return (isFile ? [lines] : lines.map((line) => [line])).flatMap((some) => walk(some.flatMap(tokensOf), start));
}

/** A step as a line that begins with its program's own name, such as `jest --ci`. */
export function programLine({ words }: ShellStep): string {
  return fromProgram(words).join(' ').replace(BY_PATH, '$1');
}

/** Every word that may be a name or a path, the values of flags too. */
export function wordsIn(commands: string): string[] {
  return stepsOf(commands).flatMap(({ words }) => words.flatMap((word) => word.split(/[\s=]/)));
}

function tokensOf(line: string): ParseEntry[] {
  // A backslash before a name belongs to a Windows path.
  const text = line.replace(/`([^`]*)`/g, '$($1)').replace(/\\(?=[\w.@])/g, '/');
  try {
    return [...parse(text, (name) => `$${name}`), { op: ';' }];
  } catch {
    // The parser refuses `${` where it finds no name, or no end.
    return text.includes('${') ? tokensOf(text.replaceAll('${', '$')) : [];
  }
}

function walk(tokens: ParseEntry[], start: string): ShellStep[] {
  const steps: ShellStep[] = [];
  let shell = { words: [] as string[], here: start, previous: start };
  const outer: (typeof shell)[] = [];
  const endStep = (isPiped: boolean): void => {
    const [words, { here, previous }] = [shell.words.splice(0), shell];
    const [program = '', to = '-'] = fromProgram(words);
    const script = innerScript(words);
    if (/^(cd|pushd|popd)$/.test(program)) {
      shell = { words: [], here: to === '-' ? previous : enter(here, to), previous: here };
    } else if (script !== undefined && SHELL.test(program)) {
      steps.push(...stepsOf(script, here));
    } else if (words.length > 0) {
      const quoted = words.flatMap((word) => (word === script ? word : (/\$\((.*)\)/.exec(word)?.[1] ?? [])));
      steps.push(...quoted.flatMap((inner) => stepsOf(inner, here)), { ...placed(words, here), isPiped });
    }
  };
  for (const token of tokens) {
    if (typeof token === 'string') {
      if (token === '{' || token === '}') endStep(false);
      else shell.words.push(token);
    } else if ('comment' in token) {
      continue;
    } else if (token.op.endsWith('(')) {
      outer.push(shell);
      shell = { ...shell, words: [] };
    } else if (/^[;&|)]+$/.test(token.op)) {
      endStep(token.op === '|' || token.op === '|&');
      if (token.op === ')') shell = outer.pop() ?? shell;
    } else {
      shell.words.push(token.op === 'glob' ? token.pattern : token.op);
    }
  }
  return steps;
}

/** The commands that a shell is handed as a text, also behind `timeout` or `docker run`. */
function innerScript(words: readonly string[]): string | undefined {
  const at = words.findIndex((word) => SHELL.test(word));
  const args = at < 0 ? [] : words.slice(at + 1);
  const first = args.findIndex((word) => !/^([-+]\S+|\/\w|pipefail)$/.test(word));
  return first > 0 && /^(-\w*c|\/[cC])$/.test(args[first - 1] ?? '') ? args[first] : undefined;
}

/** A folder that is computed cannot be followed. Most often it is the root, or the one in which the command began. */
function enter(here: string, to: string): string {
  return to.startsWith('$') ? here : posix.join(here, to, '.');
}

/** Follows a flag that names the folder to run in, and takes it out. */
function placed(words: string[], here: string): Omit<ShellStep, 'isPiped'> {
  const at = words.findIndex((word) => word === '--' || FOLDER_FLAG.test(word));
  const [flag, joined] = FOLDER_FLAG.exec(words[at] ?? '') ?? [];
  if (!flag || !words.slice(0, at).some((word) => TAKES_FOLDER.test(word))) return { words, folder: here };
  return { words: words.toSpliced(at, joined ? 1 : 2), folder: enter(here, joined ?? words[at + 1] ?? '') };
}

function fromProgram(words: readonly string[]): string[] {
  return words.slice(words.findIndex((word) => !WRAPPER.test(word)));
}

const INTERPRETER = /^(node|nodejs|tsx|ts-node|bun|deno|sh|bash|zsh|python[\d.]*|ruby|perl|php|pwsh|source|\.)$/;
/** Their value is a file that is run before the script. */
const PRELOAD = /^(-r|--require|--import|--loader|--experimental-loader|--test-reporter)$/;
const CHECKING = /(^|[/_.-])(scripts?|tools?|ci|checks?|tests?|specs?|verify|validate|lint|smoke|run(ner)?)([/_.-]|$)/i;
const SHELL_TOOL = /^(tools?|scripts?|ci)\/.*\.sh$/;
/** To these, a quoted text is a pattern or a message. Any other program may run it, as `concurrently` does. */
export const SEARCH = /^(git )?([ef]?grep|rg|ag|find|ls|cat|wc|test|\[|echo|printf|awk|sed|jq|xargs) /;

/**
 * The script files that a step runs in order to check something. A command may also run the product itself, so a
 * script counts only where its name speaks of checking, unless the command `isTest` and runs it directly.
 */
export function scriptsRunBy({ words, folder }: ShellStep, { isTest = false } = {}): string[] {
  const [program = '', ...args] = fromProgram(words).flatMap((word) => word.split(/(?<=^--[\w-]+)=/));
  const isRead = SEARCH.test(`${program} `) || INTERPRETER.test(posix.basename(program)) || innerScript(words);
  const commands = isRead ? [] : args.filter((word) => word.includes(' ') || program === 'concurrently');
  return filesRunBy(program, args)
    .map((path) => posix.normalize(path))
    .filter((path) => !isInProduct(path) || [path, posix.join(folder, path)].some((each) => SHELL_TOOL.test(each)))
    .filter((path) => isTest || CHECKING.test(path))
    .map((path) => posix.join(folder, path))
    .concat(stepsOf(commands.join('\n'), folder).flatMap((step) => scriptsRunBy(step)));
}

function filesRunBy(program: string, args: readonly string[]): string[] {
  if (!INTERPRETER.test(posix.basename(program))) return program.includes('/') ? [program] : [];
  const files: string[] = [];
  for (const [at, word] of args.entries()) {
    const module = word === '-m' && program.includes('python') && args[at + 1]?.replaceAll('.', '/');
    if (module) return [`${module}.py`, `${module}/__main__.py`];
    if (/^(-[cemp]|--eval|--check)$/.test(word)) return [...files, ...filesLoadedBy(program, args[at + 1] ?? '')];
    if (word.startsWith('-') || word === 'run') continue;
    files.push(word);
    if (!PRELOAD.test(args[at - 1] ?? '')) break;
  }
  return files.filter((word) => /[./]/.test(word));
}

/** Code that does more than load a module most often tests it. Then only the folder can show that it is a script. */
function filesLoadedBy(program: string, code: string): string[] {
  const path = program.includes('python') ? 'code.py' : 'code.js';
  const files = readCode(path, code.replaceAll(';', '\n')).imports.flatMap((each) => filesBehind(each, path, ['.']));
  return files.filter((file) => !/\(.*\(|;./.test(code) || /(^|\/)(tools?|scripts?|ci)\//.test(file));
}
