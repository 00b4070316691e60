import type { JSX } from 'preact';
import { progressOf, type IterationReport, type PhaseReport, type PlanReport } from './data.js';
import { percent } from './format.js';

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
