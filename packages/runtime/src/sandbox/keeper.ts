/**
 * A program that holds the sandbox library for one run: it serves the proxy, and turns commands into confined ones.
 *
 * The library cannot live in Ralph's own process. It is a singleton, it takes over SIGINT and SIGTERM, it puts
 * placeholder files into the current folder, and after a kill its relay would stay. This program sits in an empty
 * folder, and cleans up when its input closes, which a kill of Ralph does too.
 */
import { lstatSync, mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { FilesystemPathEntry, SandboxManager, SandboxViolationEvent } from '@anthropic-ai/sandbox-runtime';
import { errorMessage } from '../errors.js';
import { system } from '../system/current.js';
import { entriesOf, removeAll } from '../text/files.js';
import { denialLogged } from './denials.js';
import type { Message, Question, Tools } from './protocol.js';

const FOLDER = /^ralph-box-(\d+)-\w{6}$/;
const REFUSAL = "Ralph's sandbox does not allow this host. Only the user can allow it, with --sandbox-host.";
const MOST_DENIALS = 100;

/** What has been reported of each launch. */
const launches = new Map<string, Set<string>>();
let folder: string | undefined;
let library: typeof SandboxManager | undefined;
let shell = 'bash';

process.stdout.on('error', () => void leave());
for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void leave());
for await (const line of createInterface({ input: process.stdin })) {
  const question = JSON.parse(line) as Question;
  const { id } = question;
  try {
    send({ id, text: await answer(question) });
  } catch (error) {
    send({ id, error: errorMessage(error) });
  }
}
await leave();

async function answer(question: Question): Promise<string> {
  if (question.type === 'open') return open(question.parent, question.tools);
  if (!library) throw new Error('The sandbox is not open.');
  const { id } = question;
  if (question.type === 'release') {
    launches.delete(id);
    library.unregisterCommandNetworkLists(id);
    library.cleanupAfterCommand();
    return '';
  }

  const { command, rules } = question;
  launches.set(id, new Set());
  library.registerCommandNetworkLists(id, { allowedDomains: rules.hosts });
  const filesystem = {
    allowWrite: literal(rules.writable),
    denyWrite: literal(rules.readOnly),
    denyRead: literal(rules.hidden),
    allowRead: literal(rules.visible),
  };
  return library.wrapWithSandbox(command, shell, { filesystem }, undefined, { commandId: id, commandText: id });
}

async function open(parent: string, { bash, bwrap, socat, rg }: Tools): Promise<string> {
  removeAbandoned(parent);
  folder = realpathSync(mkdtempSync(join(parent, `ralph-box-${process.pid}-`)));
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime');
  process.env.TMPDIR = folder;
  process.chdir(mkdtempSync(join(folder, 'empty-')));
  [library, shell] = [SandboxManager, bash];

  const config = {
    network: {
      allowedDomains: [],
      deniedDomains: [],
      // For macOS: without these, a test could not start a server of its own.
      allowLocalBinding: true,
      allowUnixSockets: [folder],
    },
    filesystem: { allowWrite: [], denyWrite: [], denyRead: [] },
    // For macOS: Go and Rust programs ask a service of the system whether a certificate is good.
    enableWeakerNetworkIsolation: true,
    bwrapPath: bwrap,
    socatPath: socat,
    ripgrep: { command: rg ?? 'rg' },
  };
  const onLinux = bwrap !== undefined;
  const withSockets = { ...config, network: { ...config.network, allowAllUnixSockets: onLinux } };
  await library.initialize(withSockets, async () => ({ allow: false, reason: REFUSAL }), !onLinux);
  // A user namespace could undo the mounts. Before bubblewrap 0.8, only the filter that forbids sockets forbids those.
  if (onLinux && !(await library.wrapWithSandbox('true', shell)).includes('--disable-userns')) {
    library.updateConfig(config);
    const weakness = library.checkDependencies().warnings.find((warning) => warning.includes('seccomp'));
    if (weakness) throw new Error(weakness);
  }
  library.getSandboxViolationStore().subscribe((violations) => report(violations.at(-1)));
  return folder;
}

function report(violation: SandboxViolationEvent | undefined): void {
  const id = violation?.command ?? '';
  const reported = launches.get(id);
  if (!violation || !reported || reported.size >= MOST_DENIALS) return;
  const denial = denialLogged(violation.line);
  if (!denial || reported.has(denial.subject)) return;
  reported.add(denial.subject);
  send({ id, denial });
}

function send(message: Message): void {
  process.stdout.write(`${JSON.stringify(message)}\n`);
}

async function leave(): Promise<never> {
  try {
    await library?.reset();
    if (folder !== undefined) removeAll(folder);
  } finally {
    process.exit(0);
  }
}

/** The folders of keepers that were themselves killed. */
function removeAbandoned(parent: string): void {
  for (const { name } of entriesOf(parent)) {
    const pid = FOLDER.exec(name)?.[1];
    const path = join(parent, name);
    if (pid === undefined || system.isAlive(Number(pid))) continue;
    if (lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.()) removeAll(path);
  }
}

/** A bracket or a star in a folder's name is no pattern. */
function literal(paths: readonly string[]): FilesystemPathEntry[] {
  return paths.map((path) => ({ path, literal: true }));
}
