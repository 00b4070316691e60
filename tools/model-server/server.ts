import { once } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { anthropic } from './anthropic.js';
import { chat } from './chat.js';
import { gemini } from './gemini.js';
import { responses } from './responses.js';
import type { Question, Refusal, Turn } from './wire.js';

const WIRES = [anthropic, responses, chat, gemini];

/** Stands in for the model. A promise that never settles is a model that hangs. */
export type Model = (question: Question) => Turn | Refusal | Promise<Turn | Refusal>;

export interface ModelServer {
  /** `http://127.0.0.1:<port>`, with no path. */
  url: string;
  /** Oldest first. */
  questions: Question[];
}

/** Serves a scripted model on loopback, in four vendors' protocols. It does not keep the process alive. */
export async function startModelServer(model: Model): Promise<ModelServer> {
  const questions: Question[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (request.url ?? '').split('?');
    const wire = request.method === 'POST' ? WIRES.find((each) => each.path.test(path)) : undefined;
    if (!wire) return refuse(response, { status: 404, body: { error: { message: `Nothing is served at ${path}.` } } });

    const question = wire.read((await json(request)) as never, path);
    const id = String(questions.push(question));
    const reply = await model(question);
    if ('status' in reply) {
      return refuse(response, { body: wire.error(reply.status, STATUS_CODES[reply.status] ?? 'Error'), ...reply });
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const { event, data } of wire.write(reply, question.model, id)) {
      if (event) response.write(`event: ${event}\n`);
      response.write(`data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`);
    }
    response.end();
  }

  const server = createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      // Agent programs retry a 500, which would hide a fault in the script.
      refuse(response, { status: 400, body: { error: { message: `The scripted model failed: ${String(error)}` } } });
    });
  });
  server.on('connection', (socket) => socket.unref());
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, questions };
}

function refuse(response: ServerResponse, { status, headers, body }: Refusal): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
