// Generated from failure.schema.json by "npm run generate".

/**
 * failure.json, made at the first failure. Unknown keys are kept.
 */
export interface Failure {
  version: 1;
  /**
   * Only a finished phase, an approval or a resume resets it.
   */
  consecutiveFailures: number;
  lastFailureSummary: string | null;
  lastFailureRunUrl: string | null;
  lastFailureAt: string | null;
  [k: string]: unknown;
}
