import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { answerStopHook, checkTree } from 'nx-ralph/internal';
import { flagsFor, JSON_FLAG, SELECTION, switchFlag, type Command } from '../command.js';
import { withSignals } from '../foreground.js';
import { BASE, FOR_CHECKS, printJudgement } from './guard.js';
import { printJson } from '../print.js';

export const command: Command<{ base?: string; hook?: boolean }> = {
  details:
    'It puts all that differs from HEAD before the guards, the checks and the proof, and exits 1 at a refusal. ' +
    "In an agent's call it asks the running loop, whose options then count.",
  flags: [
    BASE,
    switchFlag('hook', 'Answer as the stop hook of Claude Code or Codex.'),
    ...flagsFor('proof', 'constraints', 'sandbox'),
    ...FOR_CHECKS,
    ...SELECTION,
    JSON_FLAG,
  ],
  examples: ['check', 'check --base origin/main', 'check --base origin/main --proof=require'],
  async run({ flags: { base, hook, json, ...options } }) {
    const mailbox = process.env.RALPH_BIN;
    if (mailbox && process.env.RALPH_ROLE && !hook) {
      await import(pathToFileURL(join(mailbox, 'check.mjs')).href);
      return Number(process.exitCode);
    }
    const input = hook && !process.stdin.isTTY ? await text(process.stdin) : '';
    return withSignals(async ({ signal }) => {
      const request = { options, base, signal };
      return hook ? printJson(await answerStopHook(input, request)) : printJudgement(await checkTree(request), json);
    });
  },
};
