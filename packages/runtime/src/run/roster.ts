import type { Agent } from '../agents/agent.js';
import { agentOnPath, chooseAgent, PROGRAMS } from '../agents/choose.js';
import { RalphError, UsageError } from '../errors.js';
import type { Role } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import { ROLES } from '../roles/roles.js';
import { labelOf, Roster, type Member } from '../session/roster.js';

const ROLE_NAMES: readonly Role[] = [...ROLES.map(({ name }) => name), 'planner'];

const BUDGETS = [
  { option: 'maxCost', flag: '--max-cost', unit: 'dollars', inTokens: '--max-tokens' },
  { option: 'maxDailyCost', flag: '--max-daily-cost', unit: 'dollars', inTokens: '--max-daily-tokens' },
  { option: 'maxTokens', flag: '--max-tokens', unit: 'tokens', inTokens: undefined },
  { option: 'maxDailyTokens', flag: '--max-daily-tokens', unit: 'tokens', inTokens: undefined },
] as const;

/** The agents that the options name for these roles, or for all. Each must be there now, and not only once it is needed. */
export function rosterOf(settings: Settings, given: { env: Env; agent?: Agent }, roles?: ReadonlySet<Role>): Roster {
  const named = [...new Map(settings.roleAgent.map(readRoleAgent))].filter(([role]) => roles?.has(role) ?? true);
  const main: Member = { agent: given.agent ?? chooseAgent(settings, given.env) };
  const members = new Map([[labelOf(main), main]]);
  const memberFor = (label: string, flag: string): Member => {
    const [name, model] = splitOnce(label, ':');
    const known = [...members.values()].find(({ agent }) => agent.name === name)?.agent;
    const member = members.get(label) ?? { agent: known ?? otherAgent(name, flag, given.env), model };
    if (model === '') throw new UsageError(`${flag} names no model after "${name}:".`, 'Give AGENT or AGENT:MODEL.');
    members.set(label, member);
    return member;
  };

  const byRole = new Map(named.map(([role, label]) => [role, memberFor(label, '--role-agent')]));
  const fallbacks = settings.fallbackAgent.map((label) => memberFor(label, '--fallback-agent'));
  const roster = new Roster(main, byRole, fallbacks);
  for (const agent of roster.agents) refuseBlindBudgets(settings, agent);
  return roster;
}

/** `claude; reviewer: codex; fallback: gemini`. */
export function describeRoster({ main, byRole, fallbacks }: Roster): string {
  return [
    labelOf(main),
    ...[...byRole].map(([role, member]) => `${role}: ${labelOf(member)}`),
    ...(fallbacks.length > 0 ? [`fallback: ${fallbacks.map(labelOf).join(', then ')}`] : []),
  ].join('; ');
}

function readRoleAgent(text: string): [Role, string] {
  const [name, label] = splitOnce(text, '=');
  const role = ROLE_NAMES.find((each) => each === name);
  if (role && label) return [role, label];
  throw new UsageError(
    `--role-agent cannot be "${text}".`,
    `Give ROLE=AGENT or ROLE=AGENT:MODEL, where ROLE is one of ${ROLE_NAMES.join(', ')}.`,
  );
}

/** `--agent-arg` is for the main agent alone: no two programs take the same flags. */
function otherAgent(name: string, flag: string, env: Env): Agent {
  const program = PROGRAMS.find((each) => each.name === name);
  if (!program)
    throw new UsageError(
      `${flag} knows no agent "${name}".`,
      `Use one of ${PROGRAMS.map((each) => each.name).join(', ')}.`,
    );
  const agent = agentOnPath(program, env, []);
  if (!agent)
    throw new RalphError(`${flag} names ${name}, which is not on PATH.`, `${program.install} Or leave it out.`);
  return agent;
}

function refuseBlindBudgets(settings: Settings, { name, reports }: Agent): void {
  const blind = BUDGETS.find(({ option, unit }) => settings[option] > 0 && !reports?.[unit]);
  if (!blind) return;
  const instead = (reports?.tokens && blind.inTokens) || '--max-iterations or --timeout';
  throw new UsageError(`${blind.flag} could never fire: ${name} reports no ${blind.unit}.`, `Use ${instead} instead.`);
}

/** A model's own name may hold the separator too. */
function splitOnce(text: string, separator: string): [string, string | undefined] {
  const [first = '', ...rest] = text.split(separator);
  return [first.trim(), rest.length > 0 ? rest.join(separator).trim() : undefined];
}
