// Generated from init.schema.json by "npm run generate".

/**
 * Sets the workspace up for Ralph and, with --project, starts a plan. It is safe to run again.
 */
export interface InitOptions {
  /**
   * The project that gets a PRD.md and a progress.json.
   */
  project?: string;
  /**
   * What the plan says: a text, or the path of a file.
   */
  prd?: string;
  /**
   * Also write a constraints.json, which limits each change: beside the plan, or else at the workspace root.
   */
  constraints?: boolean;
  /**
   * Leave the workspace's formatter out.
   */
  skipFormat?: boolean;
}
