import { readdirSync, statSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { MISSING, unlessFailing } from '../text/files.js';

/** Matches every path that `planHome` knows. Nx's globs mind letter case. */
export const PLAN_GLOB = '**/[Pp][Rr][Dd].{[Mm][Dd],[Jj][Ss][Oo][Nn]}';

/** The endings by which a file with state beside it is known as a plan. */
export const PLAN_ENDINGS: readonly string[] = ['.md', '.json', '.yaml', '.yml'];

export function endsLikeAPlan(path: string): boolean {
  return PLAN_ENDINGS.includes(posix.extname(path).toLowerCase());
}

/** The absolute path of a folder's plan: PRD.md, prd.json or scripts/ralph/prd.json, in any letter case. */
export function findPlan(folder: string): string | undefined {
  return onePlanOf(plansIn(folder));
}

/** Each of those files that a folder has. */
export function plansIn(folder: string): string[] {
  const top = resolve(folder);
  const nested = named(top, /^scripts$/i)
    .flatMap((scripts) => named(scripts, /^ralph$/i))
    .flatMap((ralph) => named(ralph, /^prd\.json$/i));
  return [...named(top, /^prd\.(md|json)$/i), ...nested].filter((path) =>
    statSync(path, { throwIfNoEntry: false })?.isFile(),
  );
}

/** Refuses to guess among a folder's plans. */
export function onePlanOf(plans: readonly string[]): string | undefined {
  if (plans.length < 2) return plans[0];
  throw new RalphError(
    `There is more than one plan: ${plans.join(' and ')}.`,
    'Choose one with --plan (in Nx, the `plan` option), or rename the other.',
  );
}

/** The folder whose plan a posix path is, `.` for the top. Undefined for a file whose name is not that of a plan. */
export function planHome(path: string): string | undefined {
  const name = /(?:^|\/)(?:scripts\/ralph\/prd\.json|prd\.(?:md|json))$/i.exec(path);
  if (!name) return undefined;
  return name.index === 0 && path.startsWith('/') ? '/' : posix.normalize(path.slice(0, name.index));
}

function named(folder: string, pattern: RegExp): string[] {
  const names = unlessFailing(MISSING, () => readdirSync(folder))?.sort() ?? [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}
