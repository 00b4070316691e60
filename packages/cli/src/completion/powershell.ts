import type { CommandWords } from './words.js';

export function powershell(commands: readonly CommandWords[]): string {
  const entry = (key: string, words: readonly string[]): string =>
    `    '${key}' = @(${words.map((word) => `'${word}'`).join(', ')})`;
  const entries = commands.flatMap(({ name, flags, choices }) => [
    entry(name, choices),
    entry(
      `${name} -`,
      flags.map((flag) => `--${flag.name}`),
    ),
    ...flags.flatMap((flag) => (flag.values ? [entry(`${name} --${flag.name}`, flag.values)] : [])),
  ]);
  return `Register-ArgumentCompleter -Native -CommandName ralph -ScriptBlock {
  param($current, $line, $cursor)
  $offers = @{
${[
  entry(
    '',
    commands.map(({ name }) => name),
  ),
  ...entries,
].join('\n')}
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
