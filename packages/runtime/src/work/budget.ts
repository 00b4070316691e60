import { addByAgent, addUsage, type RoleResult, type Stop, type Usage } from '../events.js';
import { findVisible } from '../git/visible.js';
import { ARCHIVED_SPENDING } from '../record/archive.js';
import { readIterations } from '../record/iterations.js';
import { localRoot } from '../record/local/folders.js';
import {
  bookExpense,
  DAY_MS,
  expenseId,
  expensesOf,
  readExpenses,
  readLedger,
  type Expense,
} from '../record/local/spending.js';
import { budgetLimit, excessOf } from '../session/tally.js';
import type { Lane } from '../trees/lane.js';
import { everyLoop } from '../workspace/workspace.js';
import { note, type Iteration } from './iteration.js';

/** In dollars for a token of input: that of the dearest models, so that an estimate errs towards stopping. */
const HIGH_PRICE = 15 / 1e6;

/** Why no further agent call may be paid for: the budget of the run, or that of the day. */
export function overBudget(lane: Lane): Stop | undefined {
  const { session, job } = lane;
  return budgetLimit(session.tally, job.settings) ?? session.unmetered ?? dailyLimit(lane);
}

/** Puts what the call under way has used into the day's ledger. The last word on a call counts. */
export function bookCall(iteration: Iteration, agent: string, usage: Usage): void {
  const { session, job, record } = iteration;
  const expense = { id: expenseId(record, record.roles.length), at: session.clock.now(), agent };
  bookExpense(localRoot(job.workspace.repo, job.workspace.root), {
    ...expense,
    usage: priced(iteration, agent, usage),
  });
}

/**
 * Adds a call to its iteration, to the run's spending and to the day's. Under a budget, what a call that `hasWorked`
 * did not report is estimated from the agent's other calls. Where there is none, no further call is made.
 */
export function countCall(iteration: Iteration, call: RoleResult & { agent: string }, hasWorked: boolean): void {
  const { session, job, record } = iteration;
  const { tally, reported } = session;
  const { agent, role, ms, usage: told } = call;
  const { maxCost, maxTokens, maxDailyCost, maxDailyTokens } = job.settings;
  const known = reported.get(agent);
  const isMissing = !told && hasWorked && maxCost + maxTokens + maxDailyCost + maxDailyTokens > 0;
  const usage = isMissing && known ? scaled(known.usage, ms / Math.max(1, known.ms)) : told;
  // A review that was called off ran no longer than the checks.
  if (isMissing && !known && call.result !== 'cancelled') {
    const message = `${agent} did not report what the ${role}'s call used, so the budget cannot be kept.`;
    const remedy = 'If the call timed out, raise that limit. Then run again.';
    session.unmetered = { outcome: 'budget', message, remedy };
  }
  if (usage) {
    call.usage = priced(iteration, agent, usage);
    if (call.usage !== told) note(iteration, `The ${role}'s call did not report its cost, so that is an estimate.`);
    else reported.set(agent, { usage: addUsage(known?.usage, told) ?? told, ms: (known?.ms ?? 0) + ms });
    tally.usage = addUsage(tally.usage, call.usage);
    tally.usageByAgent = addByAgent(tally.usageByAgent, [call]);
    bookCall(iteration, agent, call.usage);
  }
  record.roles.push(call);
}

/** Claude Code names its dollars only at the end, so a call that is cut short has tokens alone. */
function priced({ session, job: { settings } }: Iteration, agent: string, usage: Usage): Usage {
  if (usage.costUsd !== undefined || settings.maxCost + settings.maxDailyCost === 0) return usage;
  const weightOf = ({ inputTokens, cachedTokens, outputTokens }: Usage): number =>
    inputTokens - 0.9 * cachedTokens + 5 * outputTokens;
  const known = session.reported.get(agent)?.usage;
  const price = known?.costUsd !== undefined && weightOf(known) > 0 ? known.costUsd / weightOf(known) : HIGH_PRICE;
  return { ...usage, costUsd: weightOf(usage) * price };
}

function scaled({ inputTokens, cachedTokens, outputTokens }: Usage, factor: number): Usage {
  const of = (tokens: number): number => Math.round(tokens * factor);
  return { inputTokens: of(inputTokens), cachedTokens: of(cachedTokens), outputTokens: of(outputTokens) };
}

function dailyLimit(lane: Lane): Stop | undefined {
  const { maxDailyCost, maxDailyTokens } = lane.job.settings;
  if (maxDailyCost + maxDailyTokens === 0) return undefined;
  const recent = expensesAround(lane).filter(({ at }) => at > lane.session.clock.now() - DAY_MS);
  const excess = (usage?: Usage): string | false => excessOf(usage, maxDailyCost, maxDailyTokens, 'daily budget');
  let total: Usage | undefined;
  /** There is room again once the newest call that fills the budget is a day old. */
  let filledAt: number | undefined;
  for (const { at, usage } of recent.sort((a, b) => b.at - a.at)) {
    total = addUsage(total, usage);
    if (excess(total)) filledAt ??= at;
  }
  if (filledAt === undefined) return undefined;
  const remedy = `Run again after ${new Date(filledAt + DAY_MS).toISOString()}, or raise the budget.`;
  return { outcome: 'budget', message: `${excess(total)}, in all loops over the last 24 hours.`, remedy };
}

/** The ledger knows every call on this machine at once. What plans have committed, finished ones too, adds those of other clones, as in CI. */
function expensesAround({ session, job, copy }: Lane): Expense[] {
  const { repo, root } = job.workspace;
  session.ledgers ??= {
    plans: everyLoop(job.workspace).map(({ plan }) => plan),
    finished: repo ? findVisible(repo, root, ARCHIVED_SPENDING) : [],
  };
  const all = [
    ...session.ledgers.finished.flatMap(readLedger),
    ...session.ledgers.plans.flatMap((plan) => readIterations(copy.root, plan)).flatMap(expensesOf),
    ...readExpenses(localRoot(repo, root), session.clock.now()),
  ];
  return [...new Map(all.map((expense) => [expense.id, expense])).values()];
}
