import { isClosing } from '../closing.js';

type Holder = Readonly<Record<string, unknown>>;

const ALWAYS = new Set([
  ...['type', 'kind', 'mode', 'role', 'roles', 'tier', 'scope', 'level', 'rule', 'topic'],
  ...['result', 'outcome', 'status', 'grade'],
  ...['id', 'runId', 'agent', 'project', 'sha', 'commit', 'ref', 'attempts'],
  ...['plan', 'path', 'paths', 'file', 'files', 'transcript', 'next'],
  ...['at', 'until', 'timestamp', 'startedAt', 'createdAt', 'parkedAt', 'pausedAt'],
]);

/** Fields whose name is also used for free text. */
const SOMETIMES = new Map<string, (holder: Holder) => boolean>([
  // That of a shell check is its command line.
  ['name', ({ project }) => project !== undefined],
  // Otherwise it is made of the phase's title.
  ['key', ({ key, id, position }) => key === id || (typeof position === 'number' && isClosing({ position }))],
  ['reason', ({ type }) => type === 'wait'],
  ['goal', ({ kind }) => kind === 'context'],
  ['content', (holder) => 'deslopped' in holder],
]);

/** Whether a field of an event, a record or an entry is something that code compares or looks up. Any other is free text. */
export function isIdentifier(field: string, holder: Holder): boolean {
  return ALWAYS.has(field) || (SOMETIMES.get(field)?.(holder) ?? false);
}
