import { randomBytes } from 'node:crypto';
import { dirname, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Excerpt } from '../process/excerpt.js';
import { readLines } from '../process/lines.js';
import { DIRECT, type Env } from '../process/start.js';
import type { Answer, Denial, Message, Question } from './protocol.js';

/** The line to a keeper. */
export interface Connection {
  /** A keeper that has gone answers with an error. */
  ask(question: Question): Promise<Answer>;
  /** Waits until the keeper has cleaned up. */
  close(): Promise<void>;
}

/** A launch's id is also its password to the proxy. At 36 characters it needs no escaping in a URL after base64. */
export function newId(): string {
  return randomBytes(18).toString('hex');
}

export async function startKeeper(env: Env, onDenial: (id: string, denial: Denial) => void): Promise<Connection> {
  const script = fileURLToPath(new URL(`keeper${extname(import.meta.url)}`, import.meta.url));
  const keeper = await DIRECT.start({
    purpose: 'remote',
    file: process.execPath,
    args: [...flagsFor(script), script],
    cwd: dirname(script),
    env,
  });

  const waiting = new Map<string, (answer: Answer) => void>();
  const lines = readLines((line) => {
    if (!line.startsWith('{"id":')) return;
    const message = JSON.parse(line) as Message;
    if ('denial' in message) onDenial(message.id, message.denial);
    else waiting.get(message.id)?.(message);
  });
  const stderr = new Excerpt(2000);
  keeper.stdout.setEncoding('utf8').on('data', lines.add);
  keeper.stderr.setEncoding('utf8').on('data', (text: string) => stderr.add(text));
  const gone = keeper.exited.then(({ startError }) =>
    `Its helper process has ended. ${startError ?? stderr.toString()}`.trim(),
  );

  return {
    ask(question) {
      const { id } = question;
      const answered = new Promise<Answer>((resolve) => waiting.set(id, resolve));
      keeper.stdin.write(`${JSON.stringify(question)}\n`);
      return Promise.race([answered, gone.then((error) => ({ id, error }))]).finally(() => waiting.delete(id));
    },
    async close() {
      keeper.stdin.end();
      await keeper.exited;
      await keeper.end();
    },
  };
}

function flagsFor(script: string): string[] {
  if (process.versions.deno) return ['run', '-A', '--no-config', '--no-lock', '--node-modules-dir=manual'];
  // In a checkout of Ralph, it runs from its source.
  return script.endsWith('.ts') ? ['--import', 'tsx'] : [];
}
