import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { withoutLinks } from '../text/fences.js';
import { foldersUp, isInside, readText } from '../text/files.js';
import { clip, shellWord } from '../text/words.js';
import { loopbackPorts } from './hosts.js';
import type { Policy } from './policy.js';
import type { Denial, Rules } from './protocol.js';
import type { Confinement } from './rules.js';

const READ_ONLY = /read-only file system/gi;
const NOT_THERE = /no such file|ENOENT|permission denied|EACCES|ECONNREFUSED|(?:not|failed to) connect/gi;
const REFUSED_PORT = /(?:ECONNREFUSED |connect to )(?:localhost|127\.0\.0\.1|::1)(?::| port )(\d+)/g;
/** Node, Python and zsh name the path after the cause. Most other tools name it before. */
const PATH_AFTER = /^read-only file system(?:, \w+|:) (?:'([^']+)'|([^\s'"\\]+))/i;
const PATH_BEFORE = /(?:['‘]([^'‘’]+)['’]|([^\s'"‘’:]+)): $/;
const AROUND = 400;
const MOST_IN_A_LINE = 20;

/** Where a process runs. `homes` are its own and the user's. */
export interface Place {
  cwd: string;
  homes: [own: string, users: string];
}

/** What a line of the library's log means. On Linux it logs only what its proxy refuses. */
export function denialLogged(line: string): Denial | undefined {
  const [, operation = '', subject = ''] = /\bdeny(?:\(\d+\))? (\S+) (.+)/.exec(line) ?? [];
  if (operation === 'network-outbound')
    return { kind: 'host', subject: subject.replace(/ .*/, ''), sign: subject.replace(/(:\d+)?( .*)?$/, '') };
  if (!operation.startsWith('file-') || !/^\/(?!dev\/)/.test(subject)) return undefined;
  return { kind: operation.startsWith('file-read') ? 'read' : 'write', subject };
}

/** The system reports no other denial, but the process that met one usually does, in a line such as this. */
export function denialsPrinted(line: string, { cwd, homes }: Place, { rules }: Confinement): Denial[] {
  const written = surroundings(line, READ_ONLY).flatMap(([before, after]) => {
    const [, quoted, bare] = PATH_AFTER.exec(after) ?? PATH_BEFORE.exec(before) ?? [];
    const sign = quoted ?? bare;
    return sign ? [{ kind: 'write', subject: withoutLinks(resolve(cwd, sign)), sign } satisfies Denial] : [];
  });
  const complaints = surroundings(line, NOT_THERE).map((parts) => parts.join('').replaceAll(...homes));
  const read = rules.hidden.filter((path) => complaints.some((text) => mentions(text, path)));
  const ports = complaints.flatMap((text) => [...text.matchAll(REFUSED_PORT)].map(([, port]) => Number(port)));
  return [
    ...written.filter(({ subject }) => !isWritable(subject, rules)),
    ...read.map((subject): Denial => ({ kind: 'read', subject, sign: subject.replace(homes[1], '') })),
    ...ports
      .filter((port) => !loopbackPorts(rules.hosts).has(port) && isServed(port))
      .map((port): Denial => ({ kind: 'host', subject: `127.0.0.1:${port}`, sign: String(port) })),
  ];
}

/** What was denied, and what would allow it. Denials with the same remedy count as one. */
export function explain({ kind, subject }: Denial, rules: Rules, policy: Policy): { what: string; remedy: string } {
  const shown = clip(subject, 300);
  const option = (flag: string, value: string): string => `To allow it, add ${flag} ${shellWord(clip(value, 300))}.`;
  const within = (folders: readonly string[]): boolean => isUnder(folders, subject);
  if (kind === 'host') return { what: `connect to ${shown}`, remedy: option('--sandbox-host', subject) };
  if (kind === 'variable') return { what: `read the variable ${shown}`, remedy: option('--sandbox-env', subject) };
  if (kind === 'read') {
    const remedy = within(policy.hidden)
      ? `--sandbox-hide hides ${shown}.`
      : `It gives access to what is yours. ${option('--sandbox-write', subject)}`;
    return { what: `open ${shown}`, remedy };
  }

  const what = `write ${shown}`;
  if (within(policy.git)) return { what, remedy: "Git's folder in your checkout is always read-only." };
  if (within(rules.readOnly) && !within(rules.writable))
    return { what, remedy: 'A reading role cannot change the tree.' };
  if (within([policy.trees]) || (within([policy.root]) && !within(rules.writable)))
    return { what, remedy: 'Each process can write only the tree that it runs in. Use a relative path.' };
  // The sandbox can only open what exists, and a whole home or /tmp would be too much.
  const nearest = foldersUp(subject).find(existsSync) ?? subject;
  if (!isInside(nearest, policy.home) && nearest !== '/tmp')
    return { what, remedy: option('--sandbox-write', nearest) };
  const first = foldersUp(subject).find((path) => dirname(path) === nearest) ?? subject;
  return { what, remedy: `To allow it, create ${clip(first, 300)} and add it with --sandbox-write.` };
}

/** The text before and from each match, within its own line. An agent prints its tools' lines inside one of JSON. */
function surroundings(line: string, pattern: RegExp): [string, string][] {
  return [...line.matchAll(pattern)].slice(0, MOST_IN_A_LINE).map(({ index }) => {
    const before = line.slice(Math.max(0, index - AROUND), index).split('\\n');
    return [before.at(-1) ?? '', line.slice(index, index + AROUND).split('\\n')[0] ?? ''];
  });
}

function isWritable(path: string, { writable, readOnly }: Rules): boolean {
  return isUnder(writable, path) && !isUnder(readOnly, path);
}

function isUnder(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isInside(folder, path));
}

function mentions(text: string, path: string): boolean {
  return text.split(path).some((rest, at) => at > 0 && !/^[\w-]|^\.\w/.test(rest));
}

/** Whether a program on this machine listens on the port. */
function isServed(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A`, 'i');
  return ['tcp', 'tcp6'].some((table) => listening.test(readText(`/proc/net/${table}`)));
}
