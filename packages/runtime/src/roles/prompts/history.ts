/** What a role hears of earlier iterations. Phases that run side by side hear nothing of each other's words. */
import type { Refusal, Role } from '../../events.js';
import { readFeedback } from '../../record/local/feedback.js';
import { fingerprint } from '../../text/fingerprint.js';
import { clip } from '../../text/words.js';
import type { Iteration } from '../../work/iteration.js';
import { bullets, fenced, paragraphs, section } from './sections.js';

interface Remark {
  role: Role;
  text: string;
}

const MOST_REMARKS = 6;

/**
 * The latest iterations in detail, older ones in a line each, and the rest as counts.
 * A detail that comes again, or that the prompt gives `elsewhere`, is left out.
 */
export function historySection({ job, lane, assignment }: Iteration, elsewhere: readonly Refusal[]): string {
  const { logs, results = {} } = lane.copy.store.state.progress;
  const isOwn = (key: string | undefined): boolean => job.settings.concurrency === 1 || key === assignment.key;
  const shown = logs.slice(-10).map((log) => (isOwn(log.key) ? log : { ...log, detail: '' }));
  const given = elsewhere.map(({ message }) => message).join(' ');
  const lines = shown.map(({ iteration, title, result, detail }, at) => {
    const line = `${iteration}: ${clip(title, 60)}: ${result}`;
    const isRepeat =
      given.includes(detail.replace(/…$/, '')) || shown.slice(at + 1).some((later) => later.detail === detail);
    return !isRepeat && at >= shown.length - 3 ? `${line}. ${detail}` : line;
  });
  const earlier = Object.entries(results)
    .map(([result, all]) => [all - shown.filter((log) => log.result === result).length, result] as const)
    .filter(([n]) => n > 0);
  return section(
    'Iterations so far',
    earlier.length > 0 && `Earlier: ${earlier.map((pair) => pair.join(' ')).join(', ')}.`,
    bullets(lines),
  );
}

/** What is kept of the coder's last reply. */
export function carriedSection({ job, lane, assignment }: Iteration): string {
  const shared = job.settings.concurrency === 1 && (lane.copy.store.state.progress.carried ?? job.request.carried);
  return section('From the previous iteration', assignment.history()?.carried ?? shared);
}

/** Why the last attempt was refused. On another machine only the committed summary is known. */
export function refusalsOf({ job, assignment }: Iteration): Refusal[] {
  const message = assignment.history()?.refusal;
  const latest =
    message === undefined ? [] : (readFeedback(job.folder, assignment.key) ?? [{ rule: 'earlier', message }]);
  // A repair that was refused in its turn must still answer the architect.
  const findings = assignment.objections();
  return [...findings, ...latest.filter((each) => each.message !== findings[0]?.message)];
}

/** What the tester and the reviewer said of the phase's refused attempts, and what the coder answered. Oldest first. */
export function remarksOf({ lane, assignment }: Iteration): Remark[] {
  if (!assignment.history()?.iterations) return [];
  const own = lane.copy.store
    .pastIterations()
    .filter(({ phase }) => fingerprint(phase.key) === fingerprint(assignment.key));
  const remarks = own.slice(own.findLastIndex(({ result }) => result === 'completed') + 1).flatMap((record) =>
    record.roles.flatMap(({ role, result, words }) => {
      const isFinding = role === 'tester' ? record.result === 'refused' : role !== 'architect' && result === 'rejected';
      const said = role === 'coder' ? record.summary : isFinding && words;
      return said ? { role, text: `The ${role}, in iteration ${record.iteration}:\n${fenced(said)}` } : [];
    }),
  );
  const first = remarks.findIndex(({ role }) => role !== 'coder');
  return first === -1 ? [] : remarks.slice(first).slice(-MOST_REMARKS);
}

export function remarksText(remarks: readonly Remark[]): string {
  return paragraphs(...remarks.map(({ text }) => text));
}
