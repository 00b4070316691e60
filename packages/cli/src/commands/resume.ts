import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { listSome, OPTION_SPECS, readOptions, UsageError } from 'nx-ralph/internal';
import { readStatus, resumeLoops, type Options } from 'nx-ralph/runtime';
import { RUN_FLAGS, type Command } from '../command.js';
import { runInForeground } from '../foreground.js';
import { print } from '../print.js';

export const command: Command = {
  details: [
    'Without a checkpoint, it lifts the pause of every loop in this folder and below, and starts nothing.',
    'With --checkpoint-file, it continues that run with its prompt, options, counters and carried context. Options given here replace the saved ones.',
  ].join('\n\n'),
  flags: RUN_FLAGS,
  examples: ['resume', 'resume --project app', 'resume --checkpoint-file ../task.json -m 20'],
  async run({ flags, selection }) {
    const { settings, cwd } = readOptions({ options: flags });
    const checkpoint = settings.checkpointFile && resolve(cwd, settings.checkpointFile);
    if (flags.checkpointFile !== undefined) return runInForeground({ resumeFrom: checkpoint, options: flags });

    // A checkpoint that a variable names is there for every run, so lifting a pause comes first.
    const isSaved = checkpoint !== undefined && existsSync(checkpoint);
    if (!isSaved) refuseRunOptions(flags);
    const lifted = await resumeLoops(selection);
    if (isSaved && lifted.length === 0) {
      return runInForeground({ resumeFrom: checkpoint, options: flags });
    }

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

function refuseRunOptions({ plan, project, workingDir, ...others }: Options): void {
  const stray = OPTION_SPECS.find(({ name }) => name in others);
  if (!stray) return;
  throw new UsageError(
    `--${stray.flag} is for a run, and without --checkpoint-file this command only lifts a pause.`,
    'Leave it out here, and give it to "ralph run".',
  );
}
