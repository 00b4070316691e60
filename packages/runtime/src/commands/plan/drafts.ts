import { RalphError } from '../../errors.js';
import { parsePlan } from '../../plan/read.js';
import type { Plan } from '../../plan/plan.js';
import { oneLine, plain } from '../../text/words.js';
import type { Home, Homes } from './homes.js';

export interface Draft extends Home {
  text: string;
  plan: Plan;
}

/** The tags stand at the start of a line, so that a plan may speak of them. */
const BLOCK = /^[ \t]*<plan(?:\s+project\s*=\s*["']?([^"'>\n]*?)["']?)?\s*>([^]*?)(<\/plan>[ \t]*$|(?![^]))/gim;
const WRAPPED = /^(`{3,})(?:md|markdown)?[ \t]*\n([^]*?)\n\1[ \t]*$/m;

/** The plans in a planner's message, each read as a run would read it. The faults are for the planner to fix. */
export function readDrafts(message: string, homes: Homes): { drafts: Draft[]; faults: string[] } {
  const text = plain(message);
  const blocks = [...text.matchAll(BLOCK)].map(([, name, body = '', end]) => ({ name, body, closed: end !== '' }));
  const drafts: Draft[] = [];
  const faults: string[] = [];

  for (const { name, body, closed } of blocks.length > 0 ? blocks : [{ name: undefined, body: text, closed: true }]) {
    const home = homes.of(name || undefined);
    const label = oneLine(name ?? '');
    if (!home) faults.push(homes.only ? `No plan is wanted for "${label}".` : `There is no project "${label}".`);
    else if (!closed) faults.push(`The plan for ${home.path} is cut off: it has no </plan>.`);
    else if (drafts.some(({ file }) => file === home.file))
      faults.push(`There is more than one plan for ${home.path}.`);
    else {
      const draft = draftOf(home, body);
      if (typeof draft === 'string') faults.push(draft);
      else drafts.push(draft);
    }
  }
  return { drafts: drafts.sort((a, b) => a.rank - b.rank), faults };
}

/** Returns the fault, where there is one. */
function draftOf(home: Home, body: string): Draft | string {
  // Models like to put a document in a code fence. A plan that only holds one has boxes outside it.
  const inner = /\[ \]/.test(body.replace(WRAPPED, '')) ? body : (WRAPPED.exec(body)?.[2] ?? body);
  const text = `${inner.trim()}\n`;
  try {
    const plan = parsePlan(Buffer.from(text), home.path);
    const ticked = plan.phases.find(({ done }) => done);
    if (ticked) return `${home.path}:${ticked.line}: this phase is ticked, and no work has been done.`;
    return plan.phases.every(({ optional }) => optional)
      ? `${home.path}: every phase is optional.`
      : { ...home, text, plan };
  } catch (error) {
    if (error instanceof RalphError) return `${error.message.replace(/\.?$/, '.')} ${error.remedy}`;
    throw error;
  }
}
