import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import {
  commandLine,
  createRepository,
  findPlan,
  finishCommand,
  newPlanFiles,
  readOptions,
  readTextArgument,
} from 'nx-ralph/internal';
import { RalphError } from 'nx-ralph/runtime';
import { flagsFor, type Command } from '../command.js';
import { print } from '../print.js';

export const command: Command = {
  operands: [{ name: '[plan]', description: 'A text, in which \\n is a line break; a file; or - for standard input.' }],
  details:
    'It writes PRD.md and progress.json, and makes a git repository where there is none. It replaces nothing. In an Nx workspace, use "nx g ralph:init", which also sets up the targets and the cache.',
  flags: flagsFor('workingDir'),
  examples: ['init', 'init "# Shop\\n- [ ] Add a cart\\n- [ ] Add a checkout"', 'init notes/idea.md'],
  async run({ operands: [word], flags }) {
    const { cwd } = readOptions({ options: flags });
    const given = word === undefined ? undefined : await readTextArgument(word);
    const existing = findPlan(cwd);
    const finish = existing && finishCommand(existing, process.cwd());
    const wayOn = finish && `To start another, archive it first: ${finish}`;
    if (existing && given && given.path !== existing) {
      throw new RalphError(
        `There is a ${finish ? 'closed ' : ''}plan already, and it is left as it is: ${existing}.`,
        wayOn || 'Add the new phases to it, or move it away.',
      );
    }

    const plan = existing ? relative(cwd, existing).replaceAll('\\', '/') : 'PRD.md';
    const text = given && given.text === word ? word.replaceAll('\\n', '\n') : given?.text;
    mkdirSync(cwd, { recursive: true });
    for (const [name, content] of newPlanFiles(plan, basename(cwd), existing ? undefined : text)) {
      const isThere = existsSync(join(cwd, name));
      if (!isThere) writeFileSync(join(cwd, name), content, { flag: 'wx' });
      print(`${isThere ? 'Kept' : 'Wrote'} ${name}.`);
    }
    if (createRepository(cwd)) print(`Created a git repository in ${cwd}.`);
    const run = commandLine({ cwd }, 'run');
    if (wayOn) print(`The plan is closed. ${wayOn}`);
    else print(given || existing ? `Next: ${run}` : `Next: write the phases into ${plan}, then: ${run}`);
  },
};
