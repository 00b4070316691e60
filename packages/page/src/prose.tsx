import type { JSX } from 'preact';

/** Markdown that the runtime has rendered, and in which the author's own tags are text. */
export function Prose({ html }: { html: string }): JSX.Element {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
