// The report's page runs this file too, so it imports nothing.

/** How a plan stands on the project graph, and how its measures have fallen. */
export interface CampaignStatus {
  /** One for each phase that names a project, in the plan's order. */
  projects: CampaignProject[];
  /** The sum over the phases that have been measured: at first, now, and after each iteration that changed it. */
  measure: { first: number; now: number; history: { iteration: number; at: string; total: number }[] } | null;
}

export interface CampaignProject {
  name: string;
  /** The id of its phase, and that phase's place in the plan. */
  phase: string;
  position: number;
  /** `failing`: its last attempts were refused, blocked or got nowhere. `waiting`: for a phase that it depends on. */
  state: 'done' | 'set-aside' | 'failing' | 'ready' | 'waiting';
  /** Why it was set aside for people. `asks`: that is the agent's question, which `ralph note` answers. */
  aside?: { reason: string; asks: boolean };
  /** The ids of the phases that it depends on. */
  needs: string[];
  /** From 1. A project stands one level above the highest that it needs. */
  level: number;
  measure: { first: number; now: number } | null;
}

/** How a split campaign stands as a whole, by the branches as they were last fetched. */
export interface WholeCampaign {
  /** From the repository's root. */
  folder: string;
  /** The sum over the projects: at first, on the base, and with the work that is in review. */
  measure: { first: number; merged: number; now: number } | null;
  owners: OwnerStatus[];
  /** The plans that are not to be started here: each is further on its own `branch`, or `waits` for others to merge. */
  elsewhere: { plan: string; branch?: string; isStuck: boolean; waits?: string }[];
}

/** The names of an owner's projects. */
export interface OwnerStatus {
  /** Empty for those that nobody owns. */
  owner: string;
  merged: string[];
  inReview: string[];
  waiting: string[];
  left: LeftProject[];
}

export type LeftProject = { name: string; plan: string } & NonNullable<CampaignProject['aside']>;

export function leftIn(plan: string, projects: readonly CampaignProject[]): LeftProject[] {
  return projects.flatMap(({ name, aside }) => (aside ? { name, plan, ...aside } : []));
}

export function measureText({ first, merged, now }: NonNullable<WholeCampaign['measure']>): string {
  return `${first} at first, ${merged} on the base, ${now} after review`;
}
