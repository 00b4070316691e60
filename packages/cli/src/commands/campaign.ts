import { draftCampaign, EXIT_CODES, readTextArgument, replaceFile } from 'nx-ralph/internal';
import { flagsFor, switchFlag, valueFlag, type Command } from '../command.js';
import { print, warn } from '../print.js';
import { withSignals } from '../foreground.js';

type Flags = Pick<Parameters<typeof draftCampaign>[0], 'projects' | 'measure' | 'codemod' | 'split' | 'migrations'>;

export const command: Command<Flags> = {
  operands: [{ name: '[instruction]', description: 'A text, a Markdown file, or - for standard input.' }],
  details: [
    'It writes a plan with one phase per Nx project, libraries first, and calls no agent. {project} and {projectRoot} are filled in, in the instruction, the measure and the codemod.',
    'Projects whose measure is 0 are left out. Run it again to add those that have become due since.',
  ].join('\n\n'),
  flags: [
    valueFlag('projects', 'list', 'Names, patterns or tags, as for nx run-many. Default: all.', { kind: 'list' }),
    valueFlag('measure', 'command', 'Prints how much is left to do in a project. A phase is done at 0.'),
    valueFlag('codemod', 'command', 'Runs first in each project. The agent gets only what it leaves.'),
    valueFlag('split', 'owners|n', 'Write a plan for each owner in CODEOWNERS, or for each n projects.'),
    valueFlag('migrations', 'file', 'Make the plan from the list that nx migrate wrote. Default: migrations.json.', {
      needsValue: false,
    }),
    valueFlag('plan', 'file', 'The Markdown file. Default: one in campaigns/.'),
    switchFlag('dry-run', 'Print the plan, and write nothing. The measures still run.'),
    ...flagsFor('workingDir', 'sandbox'),
  ],
  examples: [
    'campaign "Replace moment with date-fns" --measure "git grep -lw moment -- {projectRoot} | wc -l"',
    'campaign "Move the tests to Vitest" --projects "tag:type:lib,!legacy"',
    'campaign --migrations',
  ],
  async run({ operands: [word], flags: { plan, workingDir, sandbox, dryRun, ...flags } }) {
    const instruction = word === undefined ? undefined : (await readTextArgument(word)).text;
    const onMeasured = (project: string, value: number): void => warn(`${project}: ${value}`);
    const request = { ...flags, instruction, options: { plan, workingDir, sandbox }, onMeasured };
    // A measure runs in a process group of its own, which a Ctrl+C does not reach.
    const campaign = await withSignals(({ signal }) =>
      draftCampaign({ ...request, signal }).catch((error: Error) => (signal.aborted ? null : Promise.reject(error))),
    );
    if (!campaign) {
      warn('Cancelled. Nothing was written.');
      return EXIT_CODES.cancelled;
    }
    const { files, summary } = campaign;
    if (!dryRun) for (const [path, bytes] of files) replaceFile(path, bytes);
    const texts = [...files].flatMap(([path, bytes]) => (path.endsWith('.json') ? [] : bytes.toString()));
    print(dryRun ? `${texts.join('\n')}\n${summary}\n\nThis was a dry run: nothing was written.`.trim() : summary);
  },
};
