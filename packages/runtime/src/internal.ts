// What the plugin and the program need beyond the library. It may change in any release.
// Only re-exports belong here: the build leaves out those that an importer does not use.
export { asRalphError, errorMessage, UsageError } from './errors.js';
export { addUsage, EXIT_CODES, totalTokens } from './events.js';
export type { Emit } from './events.js';
export { createRepository } from './git/repo.js';
export { draftCampaign, openPlans, openRequests } from './library.js';
export { readOptions } from './options/given.js';
export { OPTION_SPECS } from './options/specs.js';
export type { OptionSpec } from './options/specs.js';
export { dotted, spending } from './output/figures.js';
export { defuse as harmless, defuseJson as harmlessJson } from './output/escape.js';
export { table } from './output/layout.js';
export { painterFor } from './output/paint.js';
export { writeTo } from './output/terminal.js';
export { draftPlan } from './plan/draft.js';
export { findPlan, PLAN_ENDINGS, PLAN_GLOB, planHome } from './plan/find.js';
export type { OpenPlan, OpenPlans, PlanQuery } from './commands/open-plans.js';
export { readCheckpoint } from './state/local/checkpoint.js';
export { stateFilesOf } from './state/names.js';
export { formatJson, newProgress } from './state/progress.js';
export { decode } from './text/encoding.js';
export { replaceFile } from './text/files.js';
export { count, listSome, oneLine, shellWord } from './text/words.js';
export { findHashLeaks } from './verify/nx/hashes.js';
export { PLAN_KEY, planProjectName } from './verify/nx/plan-project.js';
export { nxCommand } from './verify/nx/program.js';
export { TEST_DATA } from './workspace/plan-files.js';
export { projectRootTest } from './workspace/project-roots.js';
