import type { Command } from '../command.js';
import manifest from '../../../../package.json' with { type: 'json' };
import { print, printExactly } from '../print.js';

const SCRIPTS = { bash, zsh, fish, powershell };

export const completion: Command = {
  operands: [{ name: '<shell>', description: 'bash, zsh, fish or powershell.', choices: Object.keys(SCRIPTS) }],
  flags: [],
  examples: [
    'completion bash > ~/.local/share/bash-completion/completions/ralph',
    'completion zsh > "${fpath[1]}/_ralph"',
    'completion fish > ~/.config/fish/completions/ralph.fish',
    'completion powershell | Out-String | Invoke-Expression',
  ],
  async run({ operands: [shell], commands }) {
    const words = await Promise.all(
      Object.entries(commands).map(async ([name, { summary, load }]) => wordsOf(name, summary, await load())),
    );
    printExactly(SCRIPTS[shell as keyof typeof SCRIPTS](words));
  },
};

export const version: Command = {
  flags: [],
  examples: ['version'],
  run: () => print(manifest.version),
};

/** A command or a flag. Its operand or value is one of `choices`, or any file where that is empty. A switch has none. */
interface Word {
  name: string;
  summary: string;
  choices?: readonly string[];
}

type CommandWord = Required<Word> & { flags: Word[] };

function wordsOf(name: string, summary: string, { operands, flags }: Command<never>): CommandWord {
  const words = flags.flatMap(({ flag, alias, kind, description, choices = [], default: usual }): Word[] => {
    const summary = brief(description);
    if (kind !== 'boolean') return (alias ? [flag, alias] : [flag]).map((name) => ({ name, summary, choices }));
    const negation = usual === true ? [{ name: `no-${flag}`, summary: `Turn --${flag} off` }] : [];
    return [{ name: flag, summary }, ...negation];
  });
  const help = { name: 'help', summary: 'Show the help' };
  return { name, summary: brief(summary), choices: operands?.[0]?.choices ?? [], flags: [...words, help] };
}

/** The first sentence, in characters that need no escape between any shell's single quotes. */
function brief(description: string): string {
  return description.replace(/[.:;](\s.*)?$/, '').replace(/[^\w ,./%-]/g, '');
}

/** What to offer at the start (`''`), after a command (`run`), for its flags (`run -`) and after one (`run --agent`). */
function offersOf(commands: readonly CommandWord[]): { after: string; words: readonly string[] }[] {
  const within = commands.flatMap(({ name, flags, choices }) => [
    ...flags.flatMap((flag) => (flag.choices ? { after: `${name} --${flag.name}`, words: flag.choices } : [])),
    { after: `${name} -`, words: flags.map((flag) => `--${flag.name}`) },
    { after: name, words: choices },
  ]);
  return [{ after: '', words: commands.map(({ name }) => name) }, ...within];
}

function bash(commands: readonly CommandWord[]): string {
  const cases = offersOf(commands).map(({ after, words }) => `      '${after}') words='${words.join(' ')}'; break ;;`);
  return `_ralph() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} name=\${COMP_WORDS[1]} words= key
  # Bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  (( COMP_CWORD == 1 )) && name=
  for key in "$name $previous" "$name \${current:0:1}" "$name"; do
    case $key in
${cases.join('\n')}
    esac
  done
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _ralph ralph`;
}

function powershell(commands: readonly CommandWord[]): string {
  const list = (words: readonly string[]): string => words.map((word) => `'${word}'`).join(', ');
  const entries = offersOf(commands).map(({ after, words }) => `    '${after}' = @(${list(words)})`);
  return `Register-ArgumentCompleter -Native -CommandName ralph -ScriptBlock {
  param($current, $line, $cursor)
  $offers = @{
${entries.join('\n')}
  }
  $before = @($line.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
  $key = if ($before.Count -lt 2) { '' }
    elseif ($offers.ContainsKey("$($before[1]) $($before[-1])")) { "$($before[1]) $($before[-1])" }
    elseif ($current.StartsWith('-')) { "$($before[1]) -" }
    else { $before[1] }
  $offers[$key] | Where-Object { $_ -and $_.StartsWith($current) } |
    ForEach-Object { [System.Management.Automation.CompletionResult]::new($_) }
}`;
}

function zsh(commands: readonly CommandWord[]): string {
  const actionOf = (choices: readonly string[]): string => (choices.length > 0 ? `(${choices.join(' ')})` : '_files');
  const specOf = ({ name, summary, choices }: Word): string =>
    choices ? `'*--${name}=[${summary}]:value:${actionOf(choices)}'` : `'--${name}[${summary}]'`;
  const cases = commands.map(({ name, flags, choices }) => {
    const specs = [...flags.map(specOf), `'*:argument:${actionOf(choices)}'`];
    return `    ${name}) _arguments \\\n      ${specs.join(' \\\n      ')} ;;`;
  });
  return `#compdef ralph
_ralph() {
  if (( CURRENT == 2 )); then
    local -a names=(
      ${commands.map(({ name, summary }) => `'${name}:${summary}'`).join('\n      ')}
    )
    _describe command names
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
${cases.join('\n')}
  esac
}
# The first holds when zsh finds this file on fpath, the second when it is sourced.
if [[ $funcstack[1] == _ralph ]]; then _ralph "$@"; else compdef _ralph ralph; fi`;
}

function fish(commands: readonly CommandWord[]): string {
  const lines = commands.flatMap(({ name, summary, choices, flags }) => {
    const within = `complete -c ralph -n '__fish_seen_subcommand_from ${name}'`;
    return [
      `complete -c ralph -n __fish_use_subcommand -f -a ${name} -d '${summary}'`,
      ...(choices.length > 0 ? [`${within} -f -a '${choices.join(' ')}'`] : []),
      ...flags.map(({ name, summary, choices: values }) => {
        const value = !values ? '' : values.length > 0 ? ` -x -a '${values.join(' ')}'` : ' -r';
        return `${within} -l ${name}${value} -d '${summary}'`;
      }),
    ];
  });
  return lines.join('\n');
}
