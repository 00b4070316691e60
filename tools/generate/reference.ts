import { OPTION_SPECS, type OptionSpec } from '../../packages/runtime/src/options/specs.js';

const INTRODUCTION = `<!-- Generated from options.schema.json by "npm run generate". -->

# Options

The executor and the \`ralph\` program take the same options. Each has three spellings:

| Where | Spelling |
| --- | --- |
| Either command line | \`--max-iterations 50\` |
| nx.json or a target's options | \`"maxIterations": 50\` |
| The environment, or \`.env\` | \`RALPH_MAX_ITERATIONS=50\` |

- A switch also has a \`--no-\` form and a \`RALPH_NO_\` variable, and takes \`=false\`.
- A flag marked … may be repeated, and is an array in JSON. Lists of names may also use commas.
- Durations read \`90s\`, \`10m\` or \`1h30m\`, up to \`24d\`. \`0\` turns a limit off.
- Short flags belong to the \`ralph\` program alone.
- An unknown option or a bad value stops the run before anything happens.

Where several places set an option, the first of these wins. \`--dry-run\` shows which one did.

1. A flag
2. The Nx target's options
3. The plugin's options in nx.json
4. The environment
5. \`RALPH_*\` lines in \`.env\`
6. The contract in AGENTS.md
7. \`settings\` in progress.json
8. The default
`;

/** The reference page, with one table for each group of options. */
export function referenceFiles(): Record<string, string> {
  const groups = [...new Set(OPTION_SPECS.map(({ group }) => group))].map((group) => {
    const rows = OPTION_SPECS.filter((spec) => spec.group === group).map(rowOf);
    return [`## ${group}`, '', '| Option | Default | Meaning |', '| --- | --- | --- |', ...rows, ''].join('\n');
  });
  return { 'docs/options.md': [INTRODUCTION, ...groups].join('\n') };
}

function rowOf(spec: OptionSpec): string {
  const { description, choices, promptDefault, pluginOnly } = spec;
  const cells = [
    pluginOnly ? code(spec.name) : namesOf(spec),
    valueOf(spec.default) + (promptDefault === undefined ? '' : `; with a prompt, ${valueOf(promptDefault)}`),
    description +
      (choices ? ` Choices: ${choices.map(code).join(', ')}.` : '') +
      (pluginOnly ? ' A plugin option only.' : ''),
  ];
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
}

function namesOf({ flag, short, alias, kind, placeholder }: OptionSpec): string {
  const long = code(kind === 'boolean' ? `--${flag}` : `--${flag} <${placeholder}>`);
  const names = [short && code(`-${short}`), long, alias && code(`--${alias}`)].filter(Boolean).join(', ');
  return kind === 'list' || kind === 'names' ? `${names} …` : names;
}

function valueOf(value: unknown): string {
  if (value === undefined) return '';
  if (value === false || value === 0 || value === '0') return 'off';
  return value === true ? 'on' : [value].flat().map(code).join(', ');
}

function code(text: unknown): string {
  return `\`${String(text)}\``;
}
