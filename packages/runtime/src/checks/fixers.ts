import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf } from '../text/files.js';
import { objectAt, readManifest } from './manifest.js';
import { nodeProgram, nxProgram } from './nx/program.js';
import { syncGeneratorsOf } from './nx/sync.js';
import { capture, runCommand, type CheckLimits } from './shell.js';
import type { ProjectGraph } from './verifier.js';
import { isLockFile } from '../workspace/kinds/files.js';
import type { CheckResult } from '../events.js';

/** Those that `nx format` knows. That command itself would also rewrite root files that are not part of the change. */
const FORMATTERS = [
  { name: 'oxfmt', config: /^(\.oxfmtrc|oxfmt\.config\.)/, args: ['--write', '--no-error-on-unmatched-pattern'] },
  { name: 'prettier', config: /^(\.prettierrc|prettier\.config\.)/, args: ['--write', '--ignore-unknown'] },
];
/** Keeps a command line within what Windows allows. */
const FILES_AT_ONCE = 100;

export interface Fixed {
  ran: boolean;
  /** Of the user's commands. */
  failed: CheckResult[];
}

export interface FixRequest {
  /** From the workspace root. */
  files: readonly string[];
  /** Absent outside Nx, where only the commands run. */
  graph?: ProjectGraph;
  commands: readonly string[];
}

/**
 * Runs `nx sync`, the user's commands, and last the formatter. A fixer refuses nothing, since the checks will tell
 * what it could not fix.
 */
export async function runFixers({ files, graph, commands }: FixRequest, limits: CheckLimits): Promise<Fixed> {
  const { root: cwd, env } = limits;
  const syncs = graph !== undefined && Object.values(syncGeneratorsOf(cwd, graph)).includes(true);
  if (syncs) await capture(nxProgram(['sync'], limits), limits);

  const results = [];
  for (const command of commands) results.push(await runCommand(command, limits));

  const formatter = graph && formatterOf(cwd);
  const paths = files.filter((path) => isFormattable(cwd, path)).map((path) => `./${path}`);
  for (let at = 0; formatter && at < paths.length; at += FILES_AT_ONCE)
    await capture(nodeProgram([...formatter, ...paths.slice(at, at + FILES_AT_ONCE)], env), limits);
  const failed = results.filter(({ status }) => status === 'failed');
  return { ran: syncs || results.length > 0 || formatter !== undefined, failed };
}

/** The script and arguments of the formatter that the workspace has installed, and set up or asked for by name. */
function formatterOf(root: string): string[] | undefined {
  const { dependencies, devDependencies, ...manifest } = readManifest(root, 'package.json');
  const named = { ...objectAt(dependencies), ...objectAt(devDependencies) };
  const rootFiles = entriesOf(root).map(({ name }) => name);
  const formatter =
    FORMATTERS.find(({ name, config }) => name in manifest || rootFiles.some((file) => config.test(file))) ??
    FORMATTERS.find(({ name }) => name in named);
  if (!formatter) return undefined;
  const folder = join(root, 'node_modules', formatter.name);
  const { bin } = readManifest(folder, 'package.json');
  const script = typeof bin === 'string' ? bin : objectAt(bin)[formatter.name];
  return typeof script === 'string' ? [join(folder, script), ...formatter.args] : undefined;
}

function isFormattable(root: string, path: string): boolean {
  const isFile = lstatSync(join(root, path), { throwIfNoEntry: false })?.isFile() ?? false;
  return isFile && !path.startsWith('../') && !isLockFile(path);
}
