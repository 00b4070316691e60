import { useEffect, useState } from 'preact/hooks';
import type { IterationReport, PhaseReport, PlanReport } from './data.js';

interface Place {
  plan?: string;
  phase?: number;
  iteration?: number;
  /** What the list of plans is searched for. */
  find?: string;
  /** The section that the page moves to. */
  at?: 'plan' | 'phase' | 'iteration';
}

export interface Selection {
  plan?: PlanReport;
  phase?: PhaseReport;
  iteration?: IterationReport;
  find: string;
  /** A step that Back undoes. */
  select(plan: PlanReport, place?: Pick<Place, 'phase' | 'iteration' | 'at'>): void;
  /** For keys that are pressed many times, which would fill the browser's history. */
  adjust(place: Pick<Place, 'iteration' | 'find'>): void;
}

export type PlanProps = { plan: PlanReport; selection: Selection };

/** The place is kept in the address, so that Back, a reload and a shared link find it again. */
export function useSelection(plans: readonly PlanReport[]): Selection {
  const [{ hash, reveal }, setState] = useState(() => ({ hash: location.hash, reveal: revealOnArrival() }));
  useEffect(() => {
    const follow = (): void => setState({ hash: location.hash, reveal: undefined });
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  useEffect(() => {
    const target = reveal && document.getElementById(reveal.id);
    target?.focus({ preventScroll: true });
    target?.scrollIntoView({ block: 'start' });
  }, [reveal]);

  const asked = new URLSearchParams(hash.slice(1));
  const plan = plans.find(({ path }) => path === asked.get('plan')) ?? plans[0];
  const phase = plan?.phases.find(({ position }) => String(position) === asked.get('phase'));
  const iteration = plan?.iterations.find(({ iteration }) => String(iteration) === asked.get('iteration'));
  const find = asked.get('find') ?? '';

  const go = (place: Place, how: 'pushState' | 'replaceState'): void => {
    const given = Object.entries(place).filter(([, value]) => value !== undefined && value !== '');
    const next = `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
    setState({ hash: next, reveal: how === 'pushState' && place.at ? { id: place.at } : undefined });
    try {
      if (next !== location.hash) history[how](null, '', next);
    } catch {
      // Safari limits how often the address may change, and a held arrow key exceeds that.
    }
  };
  const here = { plan: plan?.path, phase: phase?.position, iteration: iteration?.iteration, find };
  return {
    plan,
    phase: phase ?? (plan && firstToReview(plan)),
    iteration: iteration ?? (plan && mostTelling(plan)),
    find,
    select: ({ path }, place) => go({ ...(path === here.plan ? here : { plan: path, find }), ...place }, 'pushState'),
    adjust: (place) =>
      go({ ...here, ...place, at: place.iteration === undefined ? undefined : 'iteration' }, 'replaceState'),
  };
}

/** After a reload or Back, the browser restores the scroll position by itself. */
function revealOnArrival(): { id: string } | undefined {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  const id = new URLSearchParams(location.hash.slice(1)).get('at');
  return id && navigation?.type === 'navigate' ? { id } : undefined;
}

/** The failure that still stands; otherwise the latest work. */
function mostTelling({ failure, iterations }: PlanReport): IterationReport | undefined {
  const failed = iterations.find(({ iteration }) => iteration === failure);
  return failed ?? iterations.findLast(({ change }) => change !== undefined) ?? iterations.at(-1);
}

function firstToReview({ phases }: PlanReport): PhaseReport | undefined {
  return phases.find(({ concerns }) => concerns.length > 0) ?? phases.find(({ diff }) => diff) ?? phases[0];
}
