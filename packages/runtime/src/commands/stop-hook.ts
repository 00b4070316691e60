import { faultOf } from '../errors.js';
import { treeFolderOf } from '../record/local/folders.js';
import { readStored } from '../record/stored.js';
import { paragraphs, refusalsText } from '../roles/prompts/sections.js';
import { replaceFile } from '../text/files.js';
import { isRecord, parseJson } from '../text/json.js';
import { oneLine } from '../text/words.js';
import { checkTree } from './check.js';
import { refuseWhileHeld } from './held-checkout.js';
import { readOwnWork, repositoryOf, type GuardRequest } from './own-work.js';

/** What Claude Code and Codex both take from a stop hook. Without a `decision` the agent stops. */
export interface HookAnswer {
  decision?: 'block';
  /** For the agent. */
  reason?: string;
  /** For the user. */
  systemMessage?: string;
}

/** The tree that was last judged, and how often the agent has been held in this turn. */
interface Holds {
  version: 1;
  tree: string;
  count: number;
}

const MOST_HOLDS = 3;

/** Holds an agent that is about to stop on work which Ralph refuses. `input` is the hook's standard input. */
export async function answerStopHook(input: string, request: GuardRequest = {}): Promise<HookAnswer> {
  // A loop judges its own agents.
  if ((request.env ?? process.env).RALPH_ROLE) return {};
  try {
    const event = parseJson(input || '{}', "The hook's input");
    return await decide(isRecord(event) && event.stop_hook_active === true, request);
  } catch (error) {
    const fault = faultOf(error);
    return { systemMessage: `Ralph could not check the work. ${fault.message} ${fault.remedy}` };
  }
}

async function decide(wasHeld: boolean, request: GuardRequest): Promise<HookAnswer> {
  const workspace = repositoryOf(request);
  refuseWhileHeld(workspace);
  const path = treeFolderOf(workspace).holds;
  const last = readStored<Holds>(path);
  const { tree } = (await readOwnWork(workspace, request)).change;
  // An agent that has changed nothing is asking the user, or was only asked a question.
  if (last?.tree === tree) return wasHeld && last.count > 0 ? { systemMessage: 'Ralph still refuses the work.' } : {};

  const { refusals } = await checkTree(request);
  const count = refusals.length === 0 ? 0 : (wasHeld ? (last?.count ?? 0) : 0) + 1;
  replaceFile(path, JSON.stringify({ version: 1, tree, count } satisfies Holds));
  if (count === 0) return {};
  if (count > MOST_HOLDS)
    return {
      systemMessage: `Ralph still refuses the work: ${oneLine(refusals.map(({ message }) => message).join(' '), 600)}`,
    };
  const advice =
    'Fix this before you stop. If it is not your doing, or the user asked for it, say so and change nothing.';
  return {
    decision: 'block',
    reason: paragraphs('Ralph refuses the work in this tree.', refusalsText(refusals), advice),
  };
}
