import { useEffect, useState } from 'preact/hooks';
import type { IterationReport, PlanReport } from './data.js';
import { RESULT_TONES } from './marks.js';

export interface Selection {
  plan?: PlanReport;
  iteration?: IterationReport;
  /** With `reveal`, the page also moves there. */
  select(plan: PlanReport, iteration?: number, reveal?: 'plan' | 'iteration'): void;
}

/** The plan and iteration on show. They are kept in the address, so that a link or a reload finds them again. */
export function useSelection(plans: readonly PlanReport[]): Selection {
  const [{ hash, reveal }, setState] = useState<{ hash: string; reveal?: { id: string } }>({ hash: location.hash });
  useEffect(() => {
    const follow = (): void => setState({ hash: location.hash });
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
  const named = plan?.iterations.find(({ iteration }) => String(iteration) === asked.get('iteration'));
  return {
    plan,
    iteration: named ?? (plan && mostTelling(plan)),
    select({ path }, iteration, id) {
      const hash = `#${new URLSearchParams({ plan: path, ...(iteration !== undefined && { iteration: String(iteration) }) })}`;
      setState({ hash, reveal: id && { id } });
      try {
        history.replaceState(null, '', hash);
      } catch {
        // Safari limits how often the address may change, and a held arrow key exceeds that.
      }
    },
  };
}

export function wentWrong({ result }: IterationReport): boolean {
  return RESULT_TONES[result] === 'bad' || result === 'blocked';
}

/** What stopped a stuck plan; otherwise the latest work. */
export function mostTelling({ standing, iterations }: PlanReport): IterationReport | undefined {
  const latest = iterations.findLast(standing === 'stuck' ? wentWrong : ({ change }) => change !== undefined);
  return latest ?? iterations.at(-1);
}
