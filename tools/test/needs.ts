/** Set by `npm test -- --complete`. */
export const COMPLETE = 'TEST_COMPLETE';

/**
 * Whether to declare a test that needs a program which npm cannot install. One that is left out
 * is named at the end of the run. In a complete run, as in CI, a missing program is a failure.
 */
export function systemHas(program: string, isPresent: unknown, neededBy: string): boolean {
  if (isPresent) return true;
  if (process.env[COMPLETE]) throw new Error(`The test of ${neededBy} needs ${program}.`);
  console.log(`NOT RUN the test of ${neededBy}: it needs ${program}.`);
  return false;
}
