import { basename, dirname } from 'node:path';
import { asRalphError } from '../errors.js';
import { isClosed } from '../record/progress.js';
import { PlanStore } from '../record/store.js';
import { relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { ralphCommand } from './program.js';

/** The command, for `cwd`, that makes room for a new plan where `file` holds a closed one. Undefined for any other. */
export function finishCommand(file: string, cwd: string): string | undefined {
  try {
    const { plan, progress } = new PlanStore(dirname(file), { plan: basename(file), contracts: [], constraints: [] })
      .state;
    return isClosed(progress, plan)
      ? `${ralphCommand(cwd)} finish --plan ${shellWord(relativePath(cwd, file))}`
      : undefined;
  } catch (error) {
    if (asRalphError(error)) return undefined;
    throw error;
  }
}
