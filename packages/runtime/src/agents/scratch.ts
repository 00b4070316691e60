import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { amending, DIRECT } from '../process/start.js';
import { readIfPresent } from '../text/files.js';
import type { AgentReply, AgentRequest } from './agent.js';

export interface ScratchRequest extends AgentRequest {
  /** The path of a file that lasts as long as the call, written if `content` is given. */
  scratch: (name: string, content?: string | Uint8Array) => string;
  /** Runs once the program and all that it started have ended. */
  afterCall: (cleanUp: () => void) => void;
}

/**
 * Makes a call with a temporary folder of its own. The request's readable files are handed on as copies
 * in that folder: Ralph keeps them under .git, which some programs refuse to read and none should be granted.
 */
export async function withScratch(
  request: AgentRequest,
  call: (request: ScratchRequest) => Promise<AgentReply>,
): Promise<AgentReply> {
  let folder: string | undefined;
  const cleanUps: (() => void)[] = [];
  const scratch: ScratchRequest['scratch'] = (name, content) => {
    const file = join((folder ??= realpathSync(mkdtempSync(join(tmpdir(), 'ralph-agent-')))), name);
    if (content !== undefined) writeFileSync(file, content);
    return file;
  };
  try {
    let { prompt } = request;
    const readable = request.readable?.map((file, at) => {
      const copy = scratch(`${at}-${basename(file)}`, readIfPresent(file));
      prompt = prompt.split(file).join(copy);
      return copy;
    });
    const launcher = amending(request.launcher ?? DIRECT, () => ({ lent: folder === undefined ? [] : [folder] }));
    return await call({ ...request, prompt, readable, launcher, scratch, afterCall: (each) => cleanUps.push(each) });
  } finally {
    for (const cleanUp of cleanUps) cleanUp();
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
  }
}
