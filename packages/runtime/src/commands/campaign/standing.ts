// The report's page uses these types too, so this file imports nothing.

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
  state: 'done' | 'failing' | 'ready' | 'waiting';
  /** The ids of the phases that it depends on. */
  needs: string[];
  /** From 1. A project stands one level above the highest that it needs. */
  level: number;
  measure: { first: number; now: number } | null;
}
