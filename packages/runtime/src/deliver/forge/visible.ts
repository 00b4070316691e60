/** What a reader of the rendered Markdown sees of it. Comments and invisible characters could hide instructions. */
export function visible(markdown: string): string {
  return markdown
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/^( {0,3}(`{3,}(?!.*`)|~{3,}).*\n[^]*?^ {0,3}\2.*$)|(`[^`\n]+`)|<!--[^]*?(?:-->|$(?![^]))/gm, '$1$3')
    .replace(/(?![\u200c\u200d])\p{Cf}|[\u{e0000}-\u{e01ef}]/gu, '');
}
