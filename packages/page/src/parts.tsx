import type { ComponentChildren, JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { progressOf, type IterationReport, type PhaseReport, type PlanReport, type Step } from './data.js';
import { count, percent, whole } from './format.js';

/** An address can lead to a section by its `id`. `aside` stands beside the title, and `card` is a class for the body. */
type SectionProps = { id: string; card?: string } & Partial<Record<'title' | 'aside' | 'children', ComponentChildren>>;

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle';

export const STANDING_TONES: Record<PlanReport['standing'], Tone> = {
  stuck: 'bad',
  running: 'busy',
  open: 'idle',
  waiting: 'idle',
  done: 'good',
};

export const RESULT_TONES: Record<IterationReport['result'], Tone> = {
  completed: 'good',
  approved: 'good',
  progress: 'busy',
  unchanged: 'idle',
  interrupted: 'idle',
  blocked: 'warn',
  refused: 'bad',
  dropped: 'bad',
  error: 'bad',
};

/** Each tone has a shape too, so that nothing is told by colour alone. */
const SHAPES: Record<Tone, string> = {
  good: 'M4.5 8.4l2.4 2.4 4.6-5.2',
  bad: 'M5.3 5.3l5.4 5.4M10.7 5.3l-5.4 5.4',
  warn: 'M8 4.5v4.2M8 11.4v.1',
  busy: 'M4.5 8h7M8.7 5l3 3-3 3',
  idle: 'M5.3 8h5.4',
};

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

export function Mark({ tone, label }: { tone: Tone; label?: string }): JSX.Element {
  return (
    <svg class={`mark ${tone}`} viewBox="0 0 16 16" role="img" aria-label={label} aria-hidden={label === undefined}>
      <path d={SHAPES[tone]} />
    </svg>
  );
}

export function Pill({ tone, children }: { tone: Tone; children: string }): JSX.Element {
  return <span class={`pill ${tone}`}>{children}</span>;
}

export function Grade({ phase: { proof } }: { phase: PhaseReport }): JSX.Element | null {
  return proof ? <Pill tone={proof.grade === 'proven' ? 'good' : 'warn'}>{proof.grade}</Pill> : null;
}

export function Standing({ plan }: { plan: PlanReport }): JSX.Element {
  return <Pill tone={STANDING_TONES[plan.standing]}>{plan.label}</Pill>;
}

/** `parts` are the segments, by their class. */
export type MeterProps = { parts: Record<string, number>; of: number; isStuck?: boolean };

export function Meter({ parts, of, isStuck }: MeterProps): JSX.Element {
  const bars = Object.entries(parts).map(([kind, part]) => <span class={kind} style={{ width: percent(part, of) }} />);
  return <span class={`meter ${isStuck ? 'stuck' : ''}`} aria-hidden children={bars} />;
}

export function Progress({ plan }: { plan: PlanReport }): JSX.Element {
  const { done, total } = progressOf(plan);
  return <Meter parts={{ landed: done }} of={total} isStuck={plan.standing === 'stuck'} />;
}

export function nameOf({ project, path }: PlanReport): string {
  return project ?? path;
}

export function phaseName({ position, title }: PhaseReport): string {
  return position > 0 ? `${position}. ${title}` : title;
}
