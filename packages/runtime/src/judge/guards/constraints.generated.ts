// Generated from constraints.schema.json by "npm run generate".

export type Limit = number;
/**
 * Files, folders and globs from the repository's root. Once read, they have forward slashes and none at either end.
 */
export type Paths = string[];
/**
 * Names, or tags after `tag:`. A `*` stands for any text.
 */
export type Projects = string[];
export type Switch = boolean;

/**
 * The user's limits on one change. What is absent is not limited.
 */
export interface Constraints {
  maxFilesChanged?: Limit;
  maxLinesChanged?: Limit;
  maxAdditions?: Limit;
  maxDeletions?: Limit;
  maxFailureRetries?: Limit;
  allowPaths?: Paths;
  denyPaths?: Paths;
  allowSecrets?: Paths;
  allowProjects?: Projects;
  denyProjects?: Projects;
  allowDependencyChanges?: Switch;
  allowBinary?: Switch;
}
