import { stateFilesOf } from 'nx-ralph/internal';

/**
 * The named input that takes Ralph's files out of a task's hash. It is empty in nx.json and filled in
 * for each project with a plan, so a progress.json that is not Ralph's stays an input.
 */
export const NOT_RALPH = 'notRalph';

/** The value of `NOT_RALPH` for a project with these plans, which are relative to its root. */
export function exclusionsFor(plans: readonly string[]): string[] {
  const written = plans.flatMap((plan) => {
    const { folder, iterations, ...files } = stateFilesOf(plan);
    return [plan, ...Object.values(files), `${folder}/**/*`];
  });
  return [...new Set(written)].map((file) => `!{projectRoot}/${file}`);
}
