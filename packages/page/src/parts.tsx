import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count } from './format.js';

interface SectionProps {
  /** An address can lead to it by this. */
  id: string;
  title: ComponentChildren;
  /** Stands beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ id, title, aside, children }: SectionProps): JSX.Element {
  return (
    <section id={id} tabIndex={-1} aria-labelledby={`${id}-title`}>
      <div class="heading">
        <h2 id={`${id}-title`}>{title}</h2>
        {typeof aside === 'string' ? <span class="quiet">{aside}</span> : aside}
      </div>
      {children}
    </section>
  );
}

/** The items to show at first, and the button that shows the rest. */
export function useFirst<T>(items: readonly T[], most: number, noun: string): [T[], JSX.Element | false] {
  const [limit, setLimit] = useState(most);
  const more = items.length > limit && (
    <button class="more" onClick={() => setLimit(Infinity)}>
      Show {count(items.length - limit, `more ${noun}`)}
    </button>
  );
  return [items.slice(0, limit), more];
}

/** Buttons by their labels. One that leads nowhere stays, so that it keeps the focus. */
export function Jumps<T>({ to, go }: { to: Record<string, T | undefined>; go(target: T): void }): JSX.Element {
  const buttons = Object.entries(to).map(([label, target]) => (
    <button aria-disabled={!target} onClick={() => target && go(target)}>
      {label}
    </button>
  ));
  return <span class="jumps">{buttons}</span>;
}

type EachProps = { as: 'li' | 'p' | 'span' | 'blockquote'; of: readonly ComponentChildren[]; class?: string };

/** An element for each item that is there. */
export function Each({ as: Tag, of, class: kind }: EachProps): JSX.Element {
  return <>{of.map((item) => item && <Tag class={kind}>{item}</Tag>)}</>;
}

/** Markdown that the runtime has rendered, and in which the author's own tags are text. */
export function Prose({ html }: { html: string }): JSX.Element {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}
