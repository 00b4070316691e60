import type { CommandWords, FlagWords } from './words.js';

export function zsh(commands: readonly CommandWords[]): string {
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

function specOf({ name, summary, values }: FlagWords): string {
  return values ? `'*--${name}=[${summary}]:value:${actionOf(values)}'` : `'--${name}[${summary}]'`;
}

function actionOf(choices: readonly string[]): string {
  return choices.length > 0 ? `(${choices.join(' ')})` : '_files';
}
