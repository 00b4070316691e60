import { existsSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { defuse, EXIT_CODES, listSome, OPTION_SPECS, readCheckpoint, readOptions, UsageError } from 'nx-ralph/internal';
import { cancelLoops, pauseLoops, readStatus, resumeLoops, sendNote, type Options } from 'nx-ralph/runtime';
import { flagsFor, RUN_FLAGS, SELECTION, switchFlag, valueFlag, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { print, warn } from '../print.js';

export const pause: Command = {
  details: 'It is for every loop in this folder and below. A plan stays paused in this clone until "ralph resume".',
  flags: SELECTION,
  examples: ['pause', 'pause --project app'],
  async run({ selection }) {
    for (const { plan = 'The prompt', running } of await pauseLoops(selection)) {
      print(`${plan} ${running ? 'pauses after this iteration' : 'is paused'}.`);
    }
  },
};

export const resume: Command = {
  details: [
    'Without a checkpoint, it lifts the pause of every loop in this folder and below, and starts nothing.',
    'With --checkpoint-file, it continues that run with its prompt, options, counters and carried context. Options given here replace the saved ones.',
  ].join('\n\n'),
  flags: RUN_FLAGS,
  examples: ['resume', 'resume --project app', 'resume --checkpoint-file ../task.json -m 20'],
  async run({ flags, selection }) {
    const { settings, cwd } = readOptions({ options: flags });
    const checkpoint = settings.checkpointFile && resolve(cwd, settings.checkpointFile);
    // A checkpoint that a variable names is there for every run, so lifting a pause comes first.
    const isNamed = flags.checkpointFile !== undefined;
    const isSaved = isNamed || (checkpoint !== undefined && existsSync(checkpoint));
    if (!isSaved) refuseRunOptions(flags);
    const lifted = isNamed ? [] : await resumeLoops(selection);
    if (isSaved && lifted.length === 0) return runInForeground({ resumeFrom: checkpoint, options: flags });

    if (lifted.length === 0) print('No loop is paused. To continue a saved run, give --checkpoint-file.');
    for (const { plan = 'The prompt', running } of lifted)
      print(`${plan} ${running ? 'goes on' : 'is no longer paused. Run it again to go on'}.`);
    const edited = [...new Set(lifted.flatMap((loop) => loop.edited))];
    if (edited.length > 0) {
      print(
        `The edits to ${listSome(edited)} are uncommitted. The next run here commits them; for CI, commit and push them.`,
      );
    }
    for (const { plan, running, lastCommand } of (await readStatus(selection)).loops) {
      const isLifted = !running && lifted.some((loop) => loop.plan === plan);
      if (isLifted && lastCommand) print(`Next, from the repository's root: ${lastCommand}`);
    }
  },
};

export const note: Command<{ always?: boolean }> = {
  operands: [{ name: '[text]', description: 'What the agent should know. Without it, a terminal is asked for it.' }],
  details: 'Every role gets the note until the phase ends. For a plan that is not running, it waits for the next run.',
  flags: [switchFlag('always', 'Keep the note until the plan closes.'), ...SELECTION],
  examples: ['note "Use the existing Money type"', 'note --project app "Leave the API as it is"'],
  async run({ operands: [given], flags: { always }, selection }) {
    const text = given ?? (process.stdin.isTTY ? await ask('Note for the agent: ') : '');
    const { plan = 'The prompt', running } = await sendNote(text, { ...selection, always });
    print(`${plan} gets the note ${running ? 'in its next agent call' : 'when it runs next'}.`);
  },
};

export const reset: Command<{ force?: boolean }> = {
  details: 'It deletes no other kind of file, and leaves the plan, its progress and all work as they are.',
  flags: [
    valueFlag('checkpoint-file', 'file', 'The checkpoint to delete.'),
    switchFlag('force', 'Do not ask.', { short: 'f' }),
    ...flagsFor('workingDir'),
  ],
  examples: ['reset --checkpoint-file ../task.json', 'reset --checkpoint-file ../task.json --force'],
  async run({ flags: { force, ...options } }) {
    const { settings, cwd } = readOptions({ options });
    if (settings.checkpointFile === undefined) {
      throw new UsageError('No checkpoint is named.', 'Give --checkpoint-file, or set RALPH_CHECKPOINT_FILE.');
    }
    const path = resolve(cwd, settings.checkpointFile);
    if (!existsSync(path)) return print(`There is no checkpoint at ${path}.`);

    readCheckpoint(path);
    const answer = force ? 'y' : await ask(`Delete ${defuse(path)}? Its run could no longer be resumed. [y/N]\n`);
    if (!/^y(es)?$/i.test(answer.trim())) {
      warn('Nothing was deleted. --force deletes without asking.');
      return EXIT_CODES.cancelled;
    }
    rmSync(path);
    print(`Deleted ${path}.`);
  },
};

function refuseRunOptions({ plan, project, workingDir, ...others }: Options): void {
  const stray = OPTION_SPECS.find(({ name }) => name in others);
  if (!stray) return;
  throw new UsageError(
    `--${stray.flag} is for a run, and without --checkpoint-file this command only lifts a pause.`,
    'Leave it out here, and give it to "ralph run".',
  );
}

export const cancel: Command = {
  details:
    'It is for every loop in this folder and below, and waits up to a minute for them to save their work. Plans that wait their turn in a running Nx command do not start.',
  flags: SELECTION,
  examples: ['cancel', 'cancel --project app'],
  async run({ selection }) {
    const loops = await cancelLoops(selection);
    if (loops.length === 0) print('No loop is running.');
    for (const { plan = 'The prompt', running } of loops) {
      print(`${plan} ${running ? 'was told to stop, and has not stopped yet' : 'has stopped'}.`);
    }
    return loops.some(({ running }) => running) ? EXIT_CODES.failed : 0;
  },
};

/** Asks on standard error. With no input, the answer is empty. */
async function ask(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: question });
  lines.prompt();
  const { value = '' } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  process.stdin.destroy();
  return value;
}
