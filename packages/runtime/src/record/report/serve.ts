import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import pLimit from 'p-limit';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { errorMessage, RalphError } from '../../errors.js';
import { graphOf } from '../../sandbox/open.js';
import { findLoops, findWorkspace, refuseMissingPlan, type Selection } from '../../workspace/workspace.js';
import { redactorFor } from '../../workspace/secrets.js';
import { gather } from './gather.js';
import { toHtml } from './html.js';
import { lookingAt } from './live.js';

export interface WatchRequest extends Selection {
  /** Default: any free one. */
  port?: number;
}

export interface Watch {
  /** Its path is a secret, without which the server answers nothing. */
  url: string;
  close(): void;
}

const HEADERS = { 'cache-control': 'no-store', 'referrer-policy': 'no-referrer', 'x-content-type-options': 'nosniff' };

/** Serves the report on loopback, with what the running loops are doing. It only reads, and only when it is asked. */
export async function watchReport({ port = 0, ...selection }: WatchRequest = {}): Promise<Watch> {
  const workspace = findWorkspace(selection);
  if (workspace.named) refuseMissingPlan(workspace, findLoops(workspace));
  const { env = process.env } = selection;
  const secret = Buffer.from(`/${randomBytes(16).toString('hex')}/`);
  const look = lookingAt(workspace, redactorFor(workspace, env));
  // Nx takes seconds, and the picture of the projects can do with its first answer.
  let graph: Promise<ProjectGraph> | undefined;
  const report = (): ReturnType<typeof gather> => gather(workspace, env, () => (graph ??= graphOf(workspace, env)));
  const routes = new Map<string, [type: string, read: () => Promise<string>]>([
    ['', ['text/html', async () => toHtml(await report(), { isLive: true })]],
    ['report', ['application/json', async () => JSON.stringify(await report())]],
    ['live', ['application/json', async () => JSON.stringify(await look())]],
  ]);
  const inTurn = pLimit(1);

  async function answer({ method, url = '' }: IncomingMessage): Promise<[status: number, type: string, body: string]> {
    const given = Buffer.from(url).subarray(0, secret.length);
    const isKnown = given.length === secret.length && timingSafeEqual(given, secret);
    const [type, read] = (isKnown && method === 'GET' && routes.get(url.slice(secret.length))) || [];
    if (!type || !read) return [404, 'text/plain', 'Open the address that "ralph watch" printed.\n'];
    return inTurn(read).then(
      (body) => [200, type, body],
      (error: unknown) => [500, 'text/plain', errorMessage(error)],
    );
  }

  const server = createServer((request, response) => {
    void answer(request).then(([status, type, body]) =>
      response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(body),
    );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const remedy = 'Give --port another number, or leave it out for any free port.';
    throw new RalphError(`Cannot listen on port ${port}: ${errorMessage(error)}`, remedy, { cause: error });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${secret.toString()}`,
    close: () => server.close().closeAllConnections(),
  };
}
