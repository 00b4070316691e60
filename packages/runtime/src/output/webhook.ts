import { errorMessage, UsageError } from '../errors.js';
import { count } from '../text/words.js';
import { eventAsJson } from './files.js';
import type { OpenOutput } from './output.js';

/** What may wait for a slow receiver, in characters. */
const BACKLOG_LIMIT = 8 * 1024 * 1024;
/** When the run ends, the backlog gets this long; then the last event, which holds the outcome, gets its own time. */
const BACKLOG_GRACE_MS = 2000;
const LAST_EVENT_GRACE_MS = 1000;

/** POSTs every event, one at a time and in order, behind the loop's back. */
export const openWebhook: OpenOutput = ({ settings }, warn) => {
  if (settings.webhook === undefined) return undefined;
  if (!URL.canParse(settings.webhook)) throw new UsageError('--webhook is not a valid URL.', 'Correct it.');
  const url = new URL(settings.webhook);
  const queue: string[] = [];
  let backlog = 0;
  let missed = 0;
  let sending: Promise<void> | undefined;
  let current = new AbortController();

  const take = (): string | undefined => {
    const body = queue.shift();
    backlog -= body?.length ?? 0;
    return body;
  };
  // The path of a webhook is often its secret, so only the origin is named.
  const miss = (cause: string): void => {
    if (missed++ === 0) warn(`The webhook at ${url.origin} missed an event: ${cause}. The run does not wait for it.`);
  };
  const send = async (): Promise<void> => {
    for (let body = take(); body !== undefined; body = take()) {
      const { signal } = (current = new AbortController());
      const timer = settings.webhookTimeout > 0 ? setTimeout(() => current.abort(), settings.webhookTimeout) : 0;
      await post(url, body, signal).catch((error) => miss(signal.aborted ? 'no answer in time' : errorMessage(error)));
      clearTimeout(timer);
    }
    sending = undefined;
  };
  const giveUp = (keep: number): void => {
    missed += queue.splice(0, queue.length - keep).length;
    current.abort();
  };

  return {
    write(event, time) {
      // Streamed text is the first to go, and leaves room for the events that tell what happened.
      if (event.type.startsWith('agent_') && backlog > BACKLOG_LIMIT / 2) return miss('it is too far behind');
      const body = eventAsJson(event, time);
      while (backlog + body.length > BACKLOG_LIMIT && take() !== undefined) missed++;
      queue.push(body);
      backlog += body.length;
      sending ??= send();
    },
    async close() {
      const timers = [
        setTimeout(() => queue.length > 0 && giveUp(1), BACKLOG_GRACE_MS),
        setTimeout(() => giveUp(0), BACKLOG_GRACE_MS + LAST_EVENT_GRACE_MS),
      ];
      await sending;
      for (const timer of timers) clearTimeout(timer);
      if (missed > 0) warn(`The webhook at ${url.origin} missed ${count(missed, 'event')}.`);
    },
  };
};

/** Not `fetch`, whose attempt to connect outlives an abort and keeps the process alive. */
async function post(url: URL, body: string, signal: AbortSignal): Promise<void> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  await new Promise<void>((resolve, reject) => {
    const outgoing = request(url, { method: 'POST', headers, signal }, (response) => {
      const status = response.statusCode ?? 0;
      response.on('error', reject).resume();
      response.on('end', () => (status < 300 ? resolve() : reject(new Error(`it answered ${status}`))));
    });
    outgoing.on('error', reject).end(body);
  });
}
