import type { CommandWords } from './words.js';

export function bash(commands: readonly CommandWords[]): string {
  const values = commands.flatMap(({ name, flags }) =>
    flags.flatMap((flag) => (flag.values ? [`    '${name} --${flag.name}') words='${flag.values.join(' ')}' ;;`] : [])),
  );
  const others = commands.map(({ name, flags, choices }) => {
    const names = flags.map((flag) => `--${flag.name}`).join(' ');
    return `    '${name} '*) [[ $current == -* ]] && words='${names}' || words='${choices.join(' ')}' ;;`;
  });
  return `_ralph() {
  local current=\${COMP_WORDS[COMP_CWORD]} previous=\${COMP_WORDS[COMP_CWORD-1]} words=
  # Bash splits --flag=value into three words.
  [[ $current == = ]] && current=
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  case "\${COMP_WORDS[1]} $previous" in
${[...values, ...others].join('\n')}
  esac
  (( COMP_CWORD == 1 )) && words='${commands.map(({ name }) => name).join(' ')}'
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _ralph ralph`;
}
