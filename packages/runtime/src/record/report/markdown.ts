import { createRequire } from 'node:module';
import type MarkdownIt from 'markdown-it';
import { plain } from '../../text/words.js';
import type { PlanReport } from './data.js';

let parser: InstanceType<typeof MarkdownIt> | undefined;

/** Renders what the reviewer and the architect wrote. It must be redacted already. */
export function renderVerdicts(plans: readonly PlanReport[]): void {
  for (const { phases, iterations } of plans) {
    for (const review of phases.flatMap(({ reviews }) => reviews)) review.html = render(review.words);
    for (const { refusals, roles } of iterations) {
      const judges = new Set<string>(roles.map(({ role, result }) => (result === 'rejected' ? role : '')));
      for (const refusal of refusals) if (judges.has(refusal.rule)) refusal.html = render(refusal.detail ?? '');
    }
  }
}

function render(text: string): string {
  const Markdown = createRequire(import.meta.url)('markdown-it/browser') as typeof MarkdownIt;
  parser ??= new Markdown({ html: false, breaks: true }).disable(['link', 'image', 'autolink', 'reference']);
  // A verdict's headings are not part of the page's outline, and the page's policy allows no inline style.
  return parser
    .render(plain(text))
    .replace(/<(\/?)h\d>/g, '<$1h5>')
    .replace(/ style="[^"]*"/g, '');
}
