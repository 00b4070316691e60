import { delimiter } from 'node:path';
import { folderWith } from '../../tools/fixtures/folder.js';
import { bareEnv } from '../../tools/fixtures/repository.js';
import { startModelServer } from '../../tools/model-server/server.js';
import type { Question, Refusal, Turn } from '../../tools/model-server/wire.js';
import { folderOfProgram, SETUPS, type ProgramName } from './programs.js';

/** One turn of the model. `run`, `read` and `write` call the program's own tool for that job. */
export type Move = (Turn & { run?: string; read?: string; write?: [path: string, content: string] }) | Refusal;

/** The moves of one agent call, chosen from its prompt. Each tool result leads to the next, and the last repeats. */
export type Play = (prompt: string, question: Question) => Move[] | Promise<Move[]>;

export interface RealAgent {
  /** `--agent` and `--model`. */
  args: string[];
  /** To lay over a fixture's own: a fresh HOME, an invented key, a loopback URL, and this one program on PATH. */
  env: Record<string, string>;
  /** Every request that reached the model, oldest first. */
  questions: Question[];
}

/**
 * A real agent program, with a scripted model behind it. The model is served
 * by this process, so start Ralph without blocking.
 *
 *     const claude = await realAgent('claude', (prompt) =>
 *       prompt.includes('<verdict>') ? [{ text: APPROVE }] : [{ run: 'touch a.txt' }, { text: CLAIM }]);
 *     await ralph(repository, ['run', ...claude.args], { env: claude.env });
 */
export async function realAgent(name: ProgramName, play: Play, path = bareEnv().PATH): Promise<RealAgent> {
  const setup = SETUPS[name];
  const { url, questions } = await startModelServer(async (question) => {
    // Programs also ask for titles and the like, with no tools on offer.
    if (question.tools.length === 0) return { text: 'Untitled' };
    const waiting = setup.waitOn?.(question.results.at(-1) ?? '');
    if (waiting) return { call: waiting };
    const moves = await play(question.prompt, question);
    const move = moves[question.results.filter((result) => !setup.waitOn?.(result)).length] ?? moves.at(-1) ?? {};
    if ('status' in move) return move;
    if (move.run !== undefined) return { ...move, call: setup.shell(move.run) };
    if (move.read !== undefined) return { ...move, call: setup.read(move.read) };
    return move.write ? { ...move, call: setup.write(...move.write) } : move;
  });
  return {
    args: ['--agent', name, '--model', setup.model],
    env: {
      PATH: [folderOfProgram(name), path].join(delimiter),
      HOME: folderWith(setup.home?.(url)),
      ...setup.env(url),
    },
    questions,
  };
}
