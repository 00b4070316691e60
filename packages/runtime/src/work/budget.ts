import {
  addByAgent,
  addUsage,
  totalTokens,
  type IterationRecord,
  type RoleResult,
  type Stop,
  type Usage,
} from '../events.js';
import type { Settings } from '../options/options.generated.js';
import { budgetLimit, reached } from '../session/tally.js';
import { readIterations } from '../record/iterations.js';
import { localRoot } from '../record/local/folders.js';
import { bookExpense, DAY_MS, readExpenses, type Expense } from '../record/local/spending.js';
import { identityOf } from '../record/stored-iteration.js';
import { fingerprint } from '../text/fingerprint.js';
import type { Lane } from '../trees/lane.js';
import type { Job } from '../workspace/job.js';
import { everyLoop } from '../workspace/loops.js';
import type { Iteration } from './iteration.js';

type DailyBudget = Pick<Settings, 'maxDailyCost' | 'maxDailyTokens'>;

const plansAround = new WeakMap<Job, string[]>();

/** Why no further agent call may be paid for: the budget of the run, or that of the day. */
export function overBudget(lane: Lane): Stop | undefined {
  const { session, job } = lane;
  const { maxDailyCost, maxDailyTokens } = job.settings;
  const ofRun = budgetLimit(session.tally, job.settings);
  if (ofRun || maxDailyCost + maxDailyTokens === 0) return ofRun;
  return dailyLimit(expensesAround(lane), session.clock.now(), job.settings);
}

/** Adds a call to its iteration, to the run's spending and to the day's. */
export function countCall({ session, job, record }: Iteration, call: RoleResult): void {
  const { tally } = session;
  const { agent, usage } = call;
  const id = idOf(record, record.roles.push(call) - 1);
  if (!usage) return;
  tally.usage = addUsage(tally.usage, usage);
  tally.usageByAgent = addByAgent(tally.usageByAgent, [call]);
  bookExpense(ledgerOf(job), { id, at: session.clock.now(), agent, usage });
}

function dailyLimit(expenses: readonly Expense[], now: number, budget: DailyBudget): Stop | undefined {
  const { maxDailyCost, maxDailyTokens } = budget;
  const excess = (usage: Usage | undefined): string | false => {
    const [cost, tokens] = [usage?.costUsd ?? 0, totalTokens(usage)];
    if (reached(cost, maxDailyCost)) return `Spent $${cost.toFixed(2)} of a daily budget of $${maxDailyCost}`;
    return reached(tokens, maxDailyTokens) && `Used ${tokens} tokens of a daily budget of ${maxDailyTokens}`;
  };
  let total: Usage | undefined;
  /** There is room again once the newest call that fills the budget is a day old. */
  let filledAt: number | undefined;
  for (const { at, usage } of expenses.filter(({ at }) => at > now - DAY_MS).sort((a, b) => b.at - a.at)) {
    total = addUsage(total, usage);
    if (excess(total)) filledAt ??= at;
  }
  if (filledAt === undefined) return undefined;
  return {
    outcome: 'budget',
    message: `${excess(total)}, in all loops over the last 24 hours.`,
    remedy: `Run again after ${new Date(filledAt + DAY_MS).toISOString()}, or raise the budget.`,
  };
}

/** The ledger knows every call on this machine at once. The committed iterations add those of other clones, as in CI. */
function expensesAround({ session, job, copy }: Lane): Expense[] {
  const plans = plansAround.get(job) ?? everyLoop(job.workspace).map(({ plan }) => plan);
  plansAround.set(job, plans);
  const committed = plans.flatMap((plan) => readIterations(copy.root, plan)).flatMap(expensesOf);
  const local = readExpenses(ledgerOf(job), session.clock.now());
  const known = new Set(local.map(({ id }) => id));
  return [...local, ...committed.filter(({ id }) => !known.has(id))];
}

function expensesOf(record: IterationRecord): Expense[] {
  const at = Date.parse(record.startedAt) + record.ms;
  return record.roles.flatMap(({ agent, usage }, index) =>
    usage ? { id: idOf(record, index), at, agent, usage } : [],
  );
}

function idOf(record: IterationRecord, call: number): string {
  return `${identityOf(record)} ${fingerprint(record.phase.key)} ${call}`;
}

function ledgerOf({ workspace: { repo, root } }: Job): string {
  return localRoot(repo, root);
}
