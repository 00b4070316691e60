import type { Readable } from 'node:stream';
import type { Launcher } from './launcher.js';
import type { Command, Exit } from './start.js';

export interface Streaming extends Command {
  /** Written to standard input, which is then closed. */
  input?: string | Readable;
  signal?: AbortSignal;
  onStdout?: (text: string) => void;
  onStderr?: (text: string) => void;
}

/** How long pipes may stay open after every process that Ralph can find has ended. */
const DRAIN_MS = 1000;

/**
 * Runs a command to its end and hands its output on as it arrives, keeping none.
 * Nothing that the command started outlives the call. An abort ends it and
 * resolves; a listener that throws ends it and rejects.
 */
export async function stream(
  launcher: Launcher,
  { input, signal, onStdout, onStderr, ...command }: Streaming,
): Promise<Exit> {
  if (signal?.aborted) return { signal: 'SIGTERM' };
  const child = await launcher.start(command);

  const faults: unknown[] = [];
  let interrupt = (): void => {};
  const interrupted = new Promise<void>((resolve) => (interrupt = resolve));
  const read = (pipe: Readable, listener?: (text: string) => void): Promise<void> => {
    pipe.setEncoding('utf8').on('data', (text: string) => {
      try {
        if (faults.length === 0) listener?.(text);
      } catch (error) {
        faults.push(error);
        interrupt();
      }
    });
    return new Promise((resolve) => pipe.once('end', resolve).once('close', resolve));
  };
  const drained = Promise.all([read(child.stdout, onStdout), read(child.stderr, onStderr)]);

  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();
  if (typeof input === 'object') input.pipe(child.stdin);
  else child.stdin.end(input);
  await Promise.race([child.exited, interrupted]);
  signal?.removeEventListener('abort', interrupt);
  await child.end();

  const giveUp = setTimeout(() => {
    child.stdout.destroy();
    child.stderr.destroy();
  }, DRAIN_MS);
  await drained;
  clearTimeout(giveUp);

  if (faults.length > 0) throw faults[0];
  return child.exited;
}
