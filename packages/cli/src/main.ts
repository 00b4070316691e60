import { createRequire } from 'node:module';
import type * as Commander from 'commander';
import { asRalphError, EXIT_CODES, UsageError } from 'nx-ralph/internal';
import type { Options, Selection } from 'nx-ralph/runtime';
import type { Command, Flag } from './command.js';
import { COMMANDS } from './commands.js';
import { printExactly, warn } from './print.js';
import { spellOut } from './switches.js';

// An import would first have Node scan the package for its exports, which slows every command.
const {
  Argument,
  Command: Parser,
  CommanderError,
  Option,
} = createRequire(import.meta.url)('commander') as typeof Commander;

const EXAMPLES = [
  'init "- [ ] Add a login page"',
  'run',
  'run "Fix the failing tests" --verify-cmd "npm test"',
  'status',
  'run --help',
];

runProgram(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (thrown: unknown) => {
    const error = asRalphError(thrown);
    // Anything else is a bug in Ralph, and keeps its stack trace.
    if (!error) throw thrown;
    warn(`ralph: ${error.message}\n${error.remedy}`);
    // From a stop hook, 2 would hold the agent for ever.
    process.exitCode =
      error instanceof UsageError && !process.argv.includes('--hook') ? EXIT_CODES.invalid : EXIT_CODES.failed;
  },
);

/** Parses the command line, runs its command and returns the exit code. */
async function runProgram(args: readonly string[]): Promise<number> {
  const [first = '--help', ...rest] = args;
  const name = first === '--version' || first === '-V' ? 'version' : first;
  const program = new Parser('ralph')
    .description(
      'Starts a coding agent again and again until a plan is done, and commits only work that passes its checks.',
    )
    .usage('<command> [options]')
    .helpOption('-h, --help', 'Show this help.')
    .addHelpText('after', examplesText(EXAMPLES))
    .configureHelp({
      subcommandTerm: (command) => command.name(),
      argumentDescription: ({ description }) => description,
    })
    .configureOutput({
      writeOut: (text) => printExactly(text.trimEnd()),
      writeErr: (text) => warn(text.trimEnd()),
      outputError: () => {},
      getOutHasColors: () => false,
      getErrHasColors: () => false,
    })
    .exitOverride();

  let exitCode = 0;
  let words = rest;
  for (const [key, { group, summary, load }] of Object.entries(COMMANDS)) {
    const parser = program.command(key).summary(summary).helpGroup(`${group}:`);
    if (key !== (name === 'help' ? rest[0] : name)) continue;
    const command = await load();
    words = spellOut(rest, command.flags);
    declare(parser.description([summary, command.details].filter(Boolean).join('\n\n')), command);
    parser.action(async () => {
      const operands = parser.processedArgs as string[];
      const flags = parser.opts<never>();
      const call = {
        operands,
        flags,
        commands: COMMANDS,
        // On Deno, a command that selects no plan needs no permission to read the environment.
        get selection(): Selection {
          return selectionOf(flags);
        },
      };
      exitCode = (await command.run(call)) ?? 0;
    });
  }
  program.commandsGroup('Set up:').helpCommand('help [command]', 'Show the help for a command.');

  try {
    await program.parseAsync([name, ...words], { from: 'user' });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.code.startsWith('commander.help')) return error.exitCode === 0 ? 0 : EXIT_CODES.invalid;
    throw usageError(error, Object.hasOwn(COMMANDS, name) ? `ralph ${name}` : 'ralph');
  }
}

/** Nx starts a target such as `app:ralph-status` at the workspace root, and names the project in a variable. */
function selectionOf({ plan, planTag, project, workingDir }: Options): Selection {
  const { NX_TASK_TARGET_TARGET: target = '', NX_TASK_TARGET_PROJECT: ofTask } = process.env;
  // The targets of a plan outside any project name that plan.
  const isOurs = /^ralph-(status|report)$/.test(target) && plan === undefined;
  return { options: { plan, planTag, project: project ?? (isOurs ? ofTask : undefined), workingDir } };
}

function declare(parser: Commander.Command, { operands = [], flags, examples }: Command<never>): void {
  for (const { name, description, choices } of operands) {
    const argument = new Argument(name, description);
    parser.addArgument(choices ? argument.choices(choices) : argument);
  }
  for (const flag of flags) {
    const placeholder = flag.placeholder ?? 'value';
    const value = flag.kind === 'boolean' ? '' : flag.needsValue === false ? ` [${placeholder}]` : ` <${placeholder}>`;
    const names = [flag.short && `-${flag.short}`, flag.alias && `--${flag.alias}`, `--${flag.flag}`].filter(Boolean);
    const option = new Option(names.join(', ') + value, describe(flag));
    if (flag.kind === 'list' || flag.kind === 'names') option.argParser((item, list: string[] = []) => [...list, item]);
    // Only the help reads these after this.
    if (flag.kind === 'boolean' && flag.default === true) option.flags = option.flags.replace('--', '--[no-]');
    parser.addOption(flag.group ? option.helpGroup(`${flag.group}:`) : option);
    if (flag.kind === 'boolean') parser.addOption(new Option(`--no-${flag.flag}`).hideHelp());
  }
  parser.addHelpText('after', examplesText(examples));
}

function describe({ description, choices, default: usual, promptDefault }: Flag): string {
  const isOff = (value: unknown): boolean => [undefined, false, 0, '0'].includes(value as never);
  const show = (value: unknown): string => (isOff(value) ? 'off' : value === true ? 'on' : String(value));
  const defaults = show(usual) + (promptDefault === undefined ? '' : `; with a prompt, ${show(promptDefault)}`);
  return [description, choices && `Choices: ${choices.join(', ')}.`, defaults !== 'off' && `Default: ${defaults}.`]
    .filter(Boolean)
    .join(' ');
}

function examplesText(examples: readonly string[]): string {
  return ['', 'Examples:', ...examples.map((example) => `  ralph ${example}`)].join('\n');
}

function usageError({ code, message }: Commander.CommanderError, usage: string): UsageError {
  const [fault = '', guess = ''] = message.replace(/^error: /, '').split(/\n\((.*)\)$/);
  const hint = code === 'commander.excessArguments' ? 'Put a text of several words in quotes.' : guess;
  return new UsageError(fault.replace(/\.?$/, '.'), `${hint} See "${usage} --help".`.trim());
}
