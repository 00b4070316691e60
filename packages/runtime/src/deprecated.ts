// Release 0.1.0 exported these from `nx-ralph/runtime`, so they stay there. Editors see a tag only on the name itself.
export {
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  addUsage,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  asRalphError,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  count,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  createRepository,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  decode,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  dotted,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  draftPlan,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  errorMessage,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  EXIT_CODES,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  findHashLeaks,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  findPlan,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  formatJson,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  harmless,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  harmlessJson,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  listSome,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  newProgress,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  nxCommand,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  oneLine,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  openPlans,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  OPTION_SPECS,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  painterFor,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  PLAN_GLOB,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  planHome,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  readCheckpoint,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  readOptions,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  shellWord,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  spending,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  stateFilesOf,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  table,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  totalTokens,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  UsageError,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  writeTo,
} from './internal.js';
export type {
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  Emit,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  OpenPlan,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  OpenPlans,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  OptionSpec,
  /** @deprecated Not part of the library. Import it from `nx-ralph/internal`. */
  PlanQuery,
} from './internal.js';
