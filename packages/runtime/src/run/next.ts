import type { Outcome } from '../events.js';
import { planHome } from '../plan/find.js';
import { relativePath } from '../text/files.js';
import { shellWord } from '../text/words.js';
import { nxCommand } from '../verify/nx-program.js';
import type { Setup } from './setup.js';

const RESUMABLE: readonly Outcome[] = ['max-phases', 'max-iterations', 'budget', 'timeout', 'cancelled', 'blocked'];

/** The command that a user would type after a run that ended so. */
export function nextCommand(setup: Setup, outcome: Outcome, target: string): string | undefined {
  const { place, settings, origins } = setup;
  const { plan, project, cwd, workspace } = place;
  if (plan === undefined) {
    const canResume = settings.checkpointFile !== undefined && ['paused', 'cancelled', 'timeout'].includes(outcome);
    return canResume ? `ralph resume --checkpoint-file ${shellWord(settings.checkpointFile ?? '')}` : undefined;
  }

  const path = relativePath(cwd, plan);
  const named = planHome(path) === '.' ? '' : ` --plan ${shellWord(path)}`;
  if (outcome === 'paused' || outcome === 'max-failures') return `ralph resume${named}`;
  if (outcome === 'done') return 'ralph report';
  if (outcome === 'stalled' || outcome === 'agent-error') return `ralph log${named}`;
  if (!RESUMABLE.includes(outcome)) return undefined;
  const hasTarget = project?.targets[target] !== undefined && origins.plan?.source !== 'flag';
  return hasTarget ? `${nxCommand(workspace)} run ${shellWord(`${project.name}:${target}`)}` : `ralph run${named}`;
}
