import type { Command } from '../command.js';
import { printExactly } from '../print.js';
import { SCRIPTS, wordsOf } from '../completion.js';

export const command: Command = {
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
      Object.entries(commands).map(async ([name, { summary, load }]) => wordsOf(name, summary, (await load()).command)),
    );
    printExactly(SCRIPTS[shell as keyof typeof SCRIPTS](words));
  },
};
