import { chmodSync, existsSync } from 'node:fs';
import { RalphError } from '../../errors.js';
import type { Outcome } from '../../events.js';
import type { Options } from '../../options/options.generated.js';
import { replaceDurably } from '../../text/files.js';
import { schemaTest } from '../../text/json.js';
import { formatJson } from '../progress.js';
import { readStored } from '../stored.js';

/** A run, as `ralph resume` continues it. */
interface Checkpoint {
  version: 1;
  kind: 'ralph-checkpoint';
  prompt?: string;
  options: Options;
  cwd: string;
  target: string;
  counters: object;
  /** Absent while the run goes on, and after a kill. */
  outcome?: Outcome;
}

const isCheckpoint = schemaTest({
  type: 'object',
  required: ['kind', 'options', 'cwd', 'counters'],
  properties: {
    kind: { const: 'ralph-checkpoint' },
    prompt: { type: 'string' },
    options: { type: 'object' },
    cwd: { type: 'string' },
    target: { type: 'string' },
    counters: { type: 'object' },
  },
});

export function writeCheckpoint(path: string, run: Omit<Checkpoint, 'version' | 'kind'>): void {
  replaceDurably(path, formatJson({ version: 1, kind: 'ralph-checkpoint', ...run } satisfies Checkpoint));
  // Options are kept whole, and a webhook's URL or a command may hold a secret.
  chmodSync(path, 0o600);
}

export function readCheckpoint(path: string): Checkpoint {
  if (!existsSync(path)) {
    throw new RalphError(
      `There is no checkpoint at ${path}.`,
      'Name the file that the run was given with --checkpoint-file.',
    );
  }
  const found = readStored<Checkpoint>(path);
  if (found && isCheckpoint(found)) return found;
  throw new RalphError(
    `${path} is not a Ralph checkpoint, and is left as it is.`,
    'Give --checkpoint-file another path.',
  );
}
