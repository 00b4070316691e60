// Generated from campaign.schema.json by "npm run generate".

/**
 * Writes a plan that makes one change in many projects, or runs the migrations of nx migrate.
 */
export interface CampaignOptions {
  /**
   * What to do in each project. {project} and {projectRoot} are filled in.
   */
  instruction?: string;
  /**
   * Names, patterns or tags, as for nx run-many. Default: all.
   */
  projects?: string[];
  /**
   * A command that prints how much is left to do in a project. {project} and {projectRoot} are filled in.
   */
  measure?: string;
  /**
   * A command that runs first in each project. The agent gets only what it leaves.
   */
  codemod?: string;
  /**
   * Write a plan for each owner in CODEOWNERS, with owners, or for each N projects.
   */
  split?: number | string;
  /**
   * Make the plan from the list that nx migrate wrote. Default: migrations.json.
   */
  migrations?: boolean | string;
  /**
   * The Markdown file, from the workspace root. Default: one in campaigns/.
   */
  plan?: string;
}
