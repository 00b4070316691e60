import { RalphError } from '../../errors.js';
import type { Issue } from '../../deliver/forge/forge.js';
import { sectionFor, visible } from '../../deliver/forge/issues.js';
import { appendTo, planWith } from '../../plan/append.js';
import { issuesOf } from '../../plan/origins.js';
import type { Plan } from '../../plan/plan.js';
import { groupBy } from '../../text/group.js';
import type { Contact, Intake } from './intake.js';
import { openPlanAt, type Destination } from './places.js';

export interface Draft {
  plan: Plan;
  issues: number[];
  /** A closed plan that must make way. */
  replaces?: string;
}

interface Setup extends Pick<Contact, 'requests'> {
  root: string;
  /** Every issue that was asked for, imported before or not. */
  asked: readonly number[];
  redact(text: string): string;
}

/** One plan for each place, or why its issues must wait. It writes nothing. */
export function draftPlans(fresh: Intake['fresh'], setup: Setup): { drafts: Draft[]; waiting: RalphError[] } {
  const { redact } = setup;
  const drafts: Draft[] = [];
  const waiting: RalphError[] = [];
  for (const [plan, group] of groupBy(fresh, (each) => each.plan)) {
    const issues = group.map(({ issue }) => ({ ...issue, title: redact(issue.title), body: redact(issue.body) }));
    try {
      drafts.push(draftFor({ plan, present: group[0]?.present }, issues, setup));
    } catch (error) {
      if (!(error instanceof RalphError)) throw error;
      waiting.push(error);
    }
  }
  return { drafts, waiting };
}

function draftFor(place: Destination, issues: readonly Issue[], setup: Setup): Draft {
  const numbers = issues.map(({ number }) => number);
  const begun = planToExtend(place, numbers, setup);
  const title = issues.length === 1 ? visible(issues[0]?.title ?? '') : `Issues ${numbers.join(', ')}`;
  let plan = begun;
  for (const section of issues.map(sectionFor))
    plan = plan ? appendTo(plan, section) : planWith(place.plan, title, section);
  if (!plan) throw new Error('A draft needs an issue');
  return { plan, issues: numbers, replaces: begun ? undefined : place.present };
}

/** The same import, asked for again before any work, takes in what has come since. Any other open plan is in the way. */
function planToExtend(
  { plan, present }: Destination,
  numbers: readonly number[],
  { root, requests, asked }: Setup,
): Plan | undefined {
  const mustWait = `${numbers.map((number) => `#${number}`).join(', ')} must wait`;
  const request = requests.get(present ?? plan);
  if (request) {
    throw new RalphError(
      `${mustWait}: the plan in ${present ?? plan} has an open pull request, ${request.url}`,
      'Merge that first, or name another file with --plan.',
    );
  }
  const open = openPlanAt(root, present);
  if (!open) return undefined;
  const earlier = open.progress.iteration === 0 ? issuesOf(open.plan) : [];
  if (earlier.length > 0 && earlier.every((number) => asked.includes(number))) return open.plan;
  const both = `"ralph import ${[...earlier, ...numbers].join(' ')}" makes one plan of them.`;
  throw new RalphError(
    `${mustWait}: ${present} is an open plan.`,
    `Finish it first, or name another file with --plan.${earlier.length > 0 ? ` ${both}` : ''}`,
  );
}
