import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { answerStopHook, checkTree } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { BASE, FOR_CHECKS, printJudgement } from '../judgement.js';
import { printJson } from '../print.js';
import { selectionFlags } from '../selection.js';

export const command: Command<Options & { base?: string; hook?: boolean }> = {
  details:
    'It puts all that differs from HEAD before the guards, the checks and the proof, and exits 1 at a refusal. ' +
    "In an agent's call it asks the running loop, whose options then count.",
  flags: [
    BASE,
    { flag: 'hook', kind: 'boolean', description: 'Answer as the stop hook of Claude Code or Codex.' },
    ...flagsFor('proof', 'constraints', 'sandbox').map((flag) => ({ ...flag, promptDefault: undefined })),
    ...FOR_CHECKS,
    ...selectionFlags(),
    { flag: 'json', kind: 'boolean', description: 'Print one JSON object.' },
  ],
  examples: ['check', 'check --base origin/main', 'check --base origin/main --proof=require'],
  async run({ flags: { base, hook, json, ...options } }) {
    const mailbox = process.env.RALPH_BIN;
    if (mailbox && process.env.RALPH_ROLE && !hook) {
      await import(pathToFileURL(join(mailbox, 'check.mjs')).href);
      return Number(process.exitCode);
    }
    const input = hook && !process.stdin.isTTY ? await text(process.stdin) : '';
    return runInForeground({}, async ({ signal }) => {
      if (!hook) return printJudgement(await checkTree({ options, base, signal }), json);
      printJson(await answerStopHook(input, { options, base, signal }));
      return { exitCode: 0 };
    });
  },
};
