import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Step } from './data.js';
import { count, whole } from './format.js';

/** An address can lead to a section by its `id`. `aside` stands beside the title, and `card` is a class for the body. */
type SectionProps = { id: string; card?: string } & Partial<Record<'title' | 'aside' | 'children', ComponentChildren>>;

export function Section({ id, title, aside, card = '', children }: SectionProps): JSX.Element {
  return (
    <section id={id} tabIndex={-1} aria-labelledby={`${id}-title`}>
      <div class="heading">
        <h2 id={`${id}-title`}>{title}</h2>
        {typeof aside === 'string' ? <span class="quiet">{aside}</span> : aside}
      </div>
      <div class={`card ${card}`}>{children}</div>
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

/** A list of the items that are there, and how many `more` were left out. */
export function List({ of, more = 0, class: kind }: Omit<EachProps, 'as'> & { more?: number }): JSX.Element {
  return (
    <ul class={kind}>
      <Each as="li" of={of} />
      {more > 0 && <li class="quiet">and {whole(more)} more</li>}
    </ul>
  );
}

/** Markdown that the runtime has rendered, and in which the author's own tags are text. */
export function Prose({ html }: { html: string }): JSX.Element {
  return <div class="markdown" dangerouslySetInnerHTML={{ __html: html }} />;
}

export function Steps({ steps }: { steps: readonly Step[] }): JSX.Element {
  const items = steps.map((step) => <Command key={step.command} {...step} />);
  return <ol class="steps">{items}</ol>;
}

function Command({ purpose, command }: Step): JSX.Element {
  const code = useRef<HTMLElement>(null);
  const [label, setLabel] = useState('Copy');
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(command);
      setLabel('Copied');
    } catch {
      // A browser may keep the clipboard from a page that is not served securely.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setLabel('Selected');
    }
  };
  return (
    <li>
      <span>{purpose}</span>
      <span class="command">
        <code ref={code}>{command}</code>
        <button aria-live="polite" onClick={() => void copy()} onBlur={() => setLabel('Copy')}>
          {label}
        </button>
      </span>
    </li>
  );
}
