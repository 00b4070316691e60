import type { Phase } from '../../plan/plan.js';
import type { State } from '../../record/entries.js';
import { historyOf } from '../../record/progress.js';
import { listSome, oneLine } from '../../text/words.js';

const MOST_LISTED = 30;

/** What a run leaves for people: each phase that it set aside, by key with the reason, and those that wait for it. */
export function describeLeftovers({ plan, progress }: Readonly<State>, setAside: ReadonlyMap<string, string>): string {
  const open = plan.phases.filter(({ done, optional }) => !done && !optional);
  const lines = [...setAside].slice(0, MOST_LISTED).flatMap(([key, reason]) => {
    const { measure } = historyOf(progress, key) ?? {};
    const waiting = waitingFor(key, open).map(({ project, title }) => project ?? oneLine(title, 60));
    return [
      `- ${oneLine(reason, 400).replace(/\.$/, '')}.${measure ? ` Its measure is ${measure.now}.` : ''}`,
      ...(waiting.length > 0 ? [`  Waiting for it: ${listSome(waiting, 20)}.`] : []),
    ];
  });
  const more = setAside.size > MOST_LISTED ? [`- … and ${setAside.size - MOST_LISTED} more`] : [];
  return ['Left for you:', ...lines, ...more].join('\n');
}

function waitingFor(key: string, open: readonly Phase[]): Phase[] {
  const keys = new Set([key]);
  for (const each of keys) for (const phase of open) if (phase.dependsOn.includes(each)) keys.add(phase.key);
  return open.filter((phase) => phase.key !== key && keys.has(phase.key));
}
