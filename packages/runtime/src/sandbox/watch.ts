import { readLines } from '../process/lines.js';
import type { Started } from '../process/start.js';
import { plain } from '../text/words.js';
import { denialsPrinted, type Place } from './denials.js';
import type { Denial } from './protocol.js';
import type { Confinement } from './rules.js';
import { READY } from './script.js';

const LONGEST_LINE = 256 * 1024;

/** Waits until the start script runs. Where the sandbox could not be set up, it returns what that printed. */
export function setUpFault(child: Started): Promise<string | undefined> {
  return new Promise((resolve) => {
    let said = '';
    const listen = (piece: unknown): void => {
      said += String(piece);
      if (!said.includes(READY)) return;
      child.stderr.off('data', listen);
      resolve(undefined);
    };
    child.stderr.on('data', listen);
    const closed = new Promise((done) => child.stderr.once('end', done).once('close', done));
    void child.exited.then(async ({ startError, signal, code }) => {
      if (startError === undefined) await closed;
      resolve(startError ?? (said || `It ended with ${signal ?? `exit code ${code}`}.`));
    });
  });
}

/** Reports the denials that a process prints. Call the function that it returns once the process has ended. */
export function watchOutput(
  child: Started,
  place: Place,
  confinement: Confinement,
  report: (denial: Denial) => void,
): () => Promise<void> {
  const missed = new Set<string>();
  const readers = [child.stdout, child.stderr].map((pipe) => {
    const reader = readLines((line) => {
      denialsPrinted(plain(line), place, confinement).forEach(report);
      for (const name of confinement.withheld)
        if (line.includes(name) && line.split(/\W/).includes(name)) missed.add(name);
    }, LONGEST_LINE);
    pipe.on('data', (piece) => reader.add(String(piece)));
    return reader;
  });
  return async () => {
    for (const reader of readers) reader.end();
    // A name alone is no complaint, unless the process failed.
    if ((await child.exited).code) for (const subject of missed) report({ kind: 'variable', subject });
  };
}
