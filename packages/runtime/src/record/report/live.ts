import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { errorMessage, faultOf, RalphError } from '../../errors.js';
import type { RunningLane } from '../model.js';
import { journalsOf, runningOf, statusOf } from '../../commands/status.js';
import { transcriptReader } from '../../commands/log.js';
import type { AgentEvent } from '../../events.js';
import { diffTrees, pathsOf } from '../../git/change.js';
import type { Repo } from '../../git/git.js';
import { snapshot } from '../../git/tree.js';
import { copyIndex, viewOf } from '../../git/view.js';
import type { Redactor } from '../../output/redact.js';
import { graphOf } from '../../sandbox/open.js';
import { oneLine, plain, shellWord } from '../../text/words.js';
import { findLoops, findWorkspace, promptFolder, refuseMissingPlan } from '../../workspace/workspace.js';
import type { Selection, Workspace } from '../../workspace/workspace.js';
import { redactorFor } from '../../workspace/secrets.js';
import { digest, type PlanFolder } from '../local/folders.js';
import type { JournalData } from '../local/journal.js';
import { holderOf } from '../local/lock.js';
import { DIFF_LIMITS, diffOf } from './diffs.js';
import type { Live, LiveLane } from './data.js';
import { gather } from './gather.js';
import { toHtml } from './write.js';

const MOST_WORDS = 20_000;

export interface WatchRequest extends Selection {
  /** Default: any free one. */
  port?: number;
}

interface Watch {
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

/** Returns how to look at the running loops. Each look reads only what their transcripts have gained. */
function lookingAt(workspace: Workspace, redactor: Redactor): () => Promise<Live> {
  let heard = new Map<string, () => string>();

  return async () => {
    const earlier = heard;
    heard = new Map();
    const wordsOf = (folder: PlanFolder, { transcript, agent }: NonNullable<RunningLane['call']>): string => {
      const path = join(folder.transcripts, basename(transcript));
      const read = earlier.get(path) ?? listenTo(path, agent, redactor);
      heard.set(path, read);
      return read();
    };

    const loops: Live['loops'] = [];
    const all = findLoops(workspace).map((loop) => ({ ...statusOf(workspace, loop), folder: loop.folder }));
    const prompt = promptFolder(workspace);
    const holder = workspace.named ? undefined : holderOf(prompt.lock);
    const running = holder && runningOf(prompt, holder, [workspace]);
    const ofPrompt = { plan: null, project: null, folder: prompt, running };
    for (const { plan, project, folder, running } of [...all, ofPrompt]) {
      if (!running) continue;
      // A prompt works in the checkout, where the user's editor shows its diff.
      const journals = plan === null ? [] : journalsOf(workspace, { plan, folder });
      const lanes: LiveLane[] = [];
      for (const { call, ...lane } of running.lanes) {
        const journal = lane.phase === null ? undefined : journals.find(({ root }) => root === lane.folder);
        const diff = journal && workspace.repo && (await diffSoFar(workspace.repo, plan ?? '', journal));
        const words = call ? wordsOf(folder, call) : '';
        lanes.push({ ...lane, words, diff: redactor.data(diff, ['command', 'from']) });
      }
      loops.push({ plan, project, elapsedMs: running.elapsedMs, usage: running.usage, step: running.step, lanes });
    }
    const settled = all.map((status) => ({ ...status, running: status.running?.lanes.map((lane) => lane.iteration) }));
    return { revision: digest(JSON.stringify(settled)), loops };
  };
}

function listenTo(path: string, agent: string, redactor: Redactor): () => string {
  let words = '';
  const textOf = (event: AgentEvent): string => {
    if ('text' in event) return event.text;
    const line = 'tool' in event ? `▸ ${event.tool} ${event.input}` : `  ${event.failed ? '✗ ' : ''}${event.output}`;
    return `${/(^|\n)$/.test(words.slice(-1)) ? '' : '\n'}${oneLine(line, 300)}\n`;
  };
  const reader = transcriptReader(path, { agent, redactor }, (event) => {
    words = (words + plain(textOf(event))).slice(-MOST_WORDS);
  });
  return () => {
    reader.read();
    return words;
  };
}

/** It looks through an index and an object store of its own, so that neither the run nor the repository notices. */
async function diffSoFar(checkout: Repo, plan: string, journal: JournalData): Promise<LiveLane['diff']> {
  const { root, base, index = join(checkout.gitDir, 'index'), unseen, ignored = {} } = journal;
  const scratch = mkdtempSync(join(tmpdir(), 'ralph-watch-'));
  try {
    const objects = join(scratch, 'objects');
    mkdirSync(objects);
    copyIndex(index, join(scratch, 'index'));
    const stores = {
      GIT_OBJECT_DIRECTORY: objects,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(checkout.commonDir, 'objects')),
    };
    const view = viewOf({ ...checkout, env: { ...checkout.env, ...stores } }, root, join(scratch, 'index'));
    const tree = await snapshot(view, [...unseen, ...Object.keys(ignored)]);
    const paths = pathsOf((await diffTrees(view, base, tree)).files);
    const diff = await diffOf(view, plan, [{ sha: tree, parents: [base], paths }], { left: DIFF_LIMITS.phase });
    return diff && { ...diff, command: `git -C ${shellWord(root)} diff` };
  } catch (error) {
    // The agent is writing, so a file may go while git reads it. The next look is a second away.
    return void faultOf(error);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
