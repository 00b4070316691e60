import { posix } from 'node:path';
import { partOf } from '../../plan/origins.js';
import { groupBy } from '../../text/group.js';
import { standingsOf, type Standing } from '../../work/parts.js';
import { filesIn, partsIn, reasonToWait } from '../../workspace/parts.js';
import { unlessRefused } from '../../errors.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { OwnerStatus, WholeCampaign } from './standing.js';
import { campaignStatusOf } from './status.js';
import { sum } from '../../record/model.js';

/** The split campaigns to which these plans belong. It starts no process where there is none. */
export async function wholeCampaigns(workspace: Workspace, plans: readonly string[]): Promise<WholeCampaign[]> {
  const campaigns: WholeCampaign[] = [];
  for (const folder of new Set(plans.map((plan) => posix.dirname(plan)))) {
    const parts = (unlessRefused(() => partsIn(workspace.root, folder)) ?? []).map(({ path }) => path);
    if (parts.length === 0) continue;
    const standings = await standingsOf(workspace, parts);
    const total = (field: 'first' | 'now', states: readonly Standing['base'][]): number =>
      sum(states, ({ progress }) => sum(progress.phases, ({ measure }) => measure?.[field] ?? 0));
    const [bases, latest] = [standings.map(({ base }) => base), standings.map(latestOf)];
    const measure = { first: total('first', latest), merged: total('now', bases), now: total('now', latest) };
    const owners = [...groupBy(standings, ({ base }) => partOf(base.plan)?.owner ?? '')].map(ownerStatusOf);
    const elsewhere = standings.flatMap(({ base: { plan }, ahead }) => {
      const branch = ahead?.ref.slice(ahead.ref.lastIndexOf('/ralph/') + 1);
      const isStuck = owners.some(({ left }) => left.some((each) => each.plan === plan.path));
      const waits = reasonToWait(plan, filesIn(workspace.root))?.message;
      return branch || waits ? { plan: plan.path, branch, isStuck, waits } : [];
    });
    campaigns.push({ folder, measure: measure.first > 0 ? measure : null, owners, elsewhere });
  }
  return campaigns;
}

function ownerStatusOf([owner, standings]: [string, Standing[]]): OwnerStatus {
  const status: OwnerStatus = { owner, merged: [], inReview: [], waiting: [], left: [] };
  for (const standing of standings) {
    const { phases, path } = standing.base.plan;
    const merged = new Set(phases.flatMap(({ done, project }) => (done && project) || []));
    const [onBase = [], latest = []] = [standing.base, latestOf(standing)].map(
      (state) => campaignStatusOf(state, () => [])?.projects,
    );
    // The base may have gained a project since the branch left it.
    for (const { name, state, aside } of new Map([...onBase, ...latest].map((each) => [each.name, each])).values()) {
      if (aside && !merged.has(name)) status.left.push({ name, plan: path, ...aside });
      else status[merged.has(name) ? 'merged' : state === 'done' ? 'inReview' : 'waiting'].push(name);
    }
  }
  return status;
}

function latestOf({ base, ahead }: Standing): Standing['base'] {
  return ahead?.state ?? base;
}
