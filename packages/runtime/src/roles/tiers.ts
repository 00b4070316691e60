import type { AgentRequest } from '../agents/agent.js';
import { dependentsOf, projectOf } from '../checks/nx/graph.js';
import type { Tier } from '../events.js';
import type { Change } from '../git/change.js';
import type { Settings } from '../options/options.generated.js';
import type { Phase } from '../plan/plan.js';
import type { Lane } from '../trees/lane.js';
import { DEFAULT_TIER, type TierChoice } from '../work/iteration.js';
import type { RoleDefinition } from './role.js';

const REFUSALS_TO_RISE = 2;
const MANY_FILES = 20;
const WIDE_REACH = 5;
const SENSITIVE =
  /(^|[/._-])(auth[nz]?|authentication|authori[sz]ation|oauth2?|login|security|crypto|secrets?|passwords?|credentials?|permissions?|sessions?|tokens?|payments?|billing|migrations)([/._-]|$)|^\.github\/workflows\//i;

export function phaseTier(phase: Pick<Phase, 'tier'>, refused: number): TierChoice {
  if (refused >= REFUSALS_TO_RISE) return { tier: 'thorough', tierReason: `${refused} refused attempts` };
  return phase.tier ? { tier: phase.tier, tierReason: 'set by the plan' } : DEFAULT_TIER;
}

/** For whoever reads the change of the whole plan. */
export function signOffTier(lane: Lane, change: Change): TierChoice {
  const { store } = lane.copy;
  const paths = lane.localPaths(change.files);
  const { graph = new Map() } = lane.base.survey;
  const projects = paths.flatMap((path) => projectOf(graph, path)?.name ?? []);
  const past = store.pastIterations();
  return architectTier({
    paths,
    reach: dependentsOf(graph, projects).length,
    rejectedAt: store.state.progress.rejections?.tier,
    wasThorough: past.some(({ tier, roles }) => tier === 'thorough' && roles.some(({ role }) => role === 'coder')),
  });
}

/** `reach` counts the projects that depend on the changed ones. `rejectedAt` is the tier of an earlier rejection. */
export function architectTier(work: {
  paths: readonly string[];
  reach: number;
  rejectedAt?: Tier;
  wasThorough?: boolean;
}): TierChoice {
  const { paths, reach, rejectedAt, wasThorough } = work;
  const thorough = (tierReason: string): TierChoice => ({ tier: 'thorough', tierReason });
  if (wasThorough) return thorough('the coder worked at that tier');
  if (rejectedAt) return { tier: rejectedAt, tierReason: 'the tier that rejected it' };
  const sensitive = paths.find((path) => SENSITIVE.test(path.replace(/([a-z])([A-Z])/g, '$1-$2')));
  if (paths.length > MANY_FILES) return thorough(`${paths.length} files changed`);
  if (sensitive) return thorough(`${sensitive} is security-sensitive`);
  if (reach > WIDE_REACH) return thorough(`${reach} projects depend on the change`);
  return { tier: 'standard', tierReason: 'a small change' };
}

/** It rises at the first refusal, before the model does. */
export function effortFor({ effort }: Pick<Settings, 'effort'>, tier: Tier, refused = 0): AgentRequest['effort'] {
  const usual = ({ low: 'low', standard: effort, thorough: 'high' } as const)[tier];
  if (refused === 0) return usual;
  return usual === 'low' ? 'medium' : 'high';
}

export function modelFor(settings: Settings, role: RoleDefinition, tier: Tier): string | undefined {
  const byTier = { low: settings.modelLow, standard: settings.modelStandard, thorough: settings.modelThorough };
  return role.model?.(settings) ?? byTier[tier] ?? settings.model;
}
