import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { foldersUp, isInside, readText } from '../text/files.js';
import { clip, shellWord } from '../text/words.js';
import { withoutLinks } from './homes.js';
import { loopbackPorts } from './hosts.js';
import type { Policy } from './policy.js';
import type { Denial, Rules } from './protocol.js';
import type { Confinement } from './rules.js';

/** Writes that tools try in passing, and do well without. */
const IN_PASSING =
  /^\/(dev|proc|sys)(\/|$)|^\/tmp\/\.nx(\/|$)|\/(__pycache__|fontconfig)(\/|$)|\/_update-notifier-last-checked$/;

/** What a line of the library's log means. On Linux it logs every attempt to write, the allowed ones too. */
export function denialIn(line: string, { writable, readOnly, hidden }: Rules): Denial | undefined {
  const [, operation = '', subject = ''] = /\bdeny(?:\(\d+\))? (\S+) (.+)/.exec(line) ?? [];
  if (operation === 'network-outbound') return { kind: 'host', subject: subject.replace(/ .*/, '') };
  if (!subject.startsWith('/') || IN_PASSING.test(subject)) return undefined;
  if (operation.startsWith('file-read')) return { kind: 'read', subject };

  const under = (folders: readonly string[], path: string): boolean => folders.some((each) => isInside(each, path));
  const isAllowed = (path: string): boolean => under([...writable, ...hidden], path) && !under(readOnly, path);
  if (isAllowed(subject) || isAllowed(withoutLinks(subject))) return undefined;
  // A program makes sure of a folder by making it.
  return operation.startsWith('mkdir') && existsSync(subject) ? undefined : { kind: 'write', subject };
}

/** The system reports no refused read, variable or port of this machine. A process that missed one often names it. */
export function denialsSuggestedBy(output: string, hasFailed: boolean, confinement: Confinement): Denial[] {
  const { rules, withheld, folders } = confinement;
  const refused = output.matchAll(/(?:ECONNREFUSED |connect to )(?:localhost|127\.0\.0\.1|::1)(?::| port )(\d+)/g);
  const relayed = loopbackPorts(rules.hosts);
  const ports = [...refused].map(([, port]) => Number(port)).filter((port) => !relayed.has(port) && isServed(port));
  const words = new Set(hasFailed ? output.match(/\w+/g) : []);
  const complaints = output.match(/^.*(No such file|ENOENT|Permission denied|EACCES).*$/gm)?.join('\n') ?? '';
  const paths = rules.hidden.filter((path) => !folders.includes(path) && mentions(complaints, path));
  return [
    ...ports.map((port): Denial => ({ kind: 'host', subject: `127.0.0.1:${port}` })),
    ...withheld.filter((name) => words.has(name)).map((subject): Denial => ({ kind: 'variable', subject })),
    ...paths.map((subject): Denial => ({ kind: 'read', subject })),
  ];
}

/** What was denied, and what would allow it. Denials with the same remedy count as one. */
export function explain({ kind, subject }: Denial, rules: Rules, policy: Policy): { what: string; remedy: string } {
  const shown = clip(subject, 300);
  const option = (flag: string, value: string): string => `To allow it, add ${flag} ${shellWord(clip(value, 300))}.`;
  if (kind === 'host') return { what: `connect to ${shown}`, remedy: option('--sandbox-host', subject) };
  if (kind === 'variable') return { what: `read the variable ${shown}`, remedy: option('--sandbox-env', subject) };
  if (kind === 'read') {
    const isNamed = policy.hidden.some((path) => isInside(path, subject));
    const remedy = isNamed
      ? `--sandbox-hide hides ${shown}.`
      : `It holds credentials. ${option('--sandbox-write', subject)}`;
    return { what: `read ${shown}`, remedy };
  }

  const what = `write ${shown}`;
  const within = (folders: readonly string[]): boolean => folders.some((folder) => isInside(folder, subject));
  if (within(policy.git) || /\/\.git(\/|$)/.test(subject)) return { what, remedy: "Git's folder is always read-only." };
  if (within(policy.ownCode)) return { what, remedy: "Ralph's own packages are read-only while it runs." };
  if (within(rules.readOnly) && !within(rules.writable))
    return { what, remedy: 'A reading role cannot change the tree.' };
  // The sandbox can only open what exists.
  const nearest = foldersUp(subject).find(existsSync) ?? subject;
  if (!isInside(nearest, policy.home) && nearest !== '/tmp')
    return { what, remedy: option('--sandbox-write', nearest) };
  const first = foldersUp(subject).find((path) => dirname(path) === nearest) ?? subject;
  return { what, remedy: `To allow it, create ${clip(first, 300)} and add it with --sandbox-write.` };
}

function mentions(text: string, path: string): boolean {
  return text.split(path).some((rest, at) => at > 0 && !/^[\w.-]/.test(rest));
}

/** Whether a program on this machine listens on the port. */
function isServed(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A`, 'i');
  return ['tcp', 'tcp6'].some((table) => listening.test(readText(`/proc/net/${table}`)));
}
