import { RalphError } from '../errors.js';
import type { Repo } from '../git/git.js';
import { statePrefixes } from '../deliver/conventional.js';
import {
  messageOf,
  phaseName,
  subjectOf,
  workMessages,
  type MessageStyle,
  type Occasion,
} from '../deliver/messages.js';
import { readyPhases } from '../plan/plan.js';
import type { Session } from '../session/session.js';
import { clip } from '../text/words.js';
import { firstAccepted, withHook, type Objection } from '../trees/hooks.js';
import { needsOf, styleOf } from '../trees/open.js';
import type { Job } from '../workspace/job.js';

/**
 * Gives the session a style of messages that the commit-msg hook accepts.
 * A hook that accepts none would refuse every phase, after the agent has been paid for it.
 */
export async function settleCommitStyle(session: Session, job: Job, repo: Repo): Promise<void> {
  if (session.statePrefix !== undefined) return;
  const hook = { checkout: repo, needs: needsOf(job), name: 'commit-msg' } as const;
  await withHook(session, hook, ({ objection }) => settleWith(session, job, objection));
}

async function settleWith(session: Session, job: Job, ask: Objection): Promise<void> {
  const { settings, project } = job;
  const occasion = nextOccasion(job);
  const style = styleOf(session, job);
  const messagesIn = (each: MessageStyle): string[] => workMessages(occasion, each, []);

  const [usual = ''] = messagesIn(style);
  const isAsked = settings.commitStyle === 'conventional';
  const objection = isAsked && style.format === undefined ? undefined : await ask(usual);
  if (objection === undefined && !isAsked) return;
  if (objection !== undefined && style.format !== undefined) {
    throw refused(usual, objection, 'Change --auto-commit-message, or leave it out so that Ralph can choose.');
  }

  const prefixes = statePrefixes(project?.name);
  const stop: Occasion = { kind: 'stop', iteration: occasion.iteration, what: 'stopped' };
  const stops = prefixes.map((statePrefix) => messageOf(stop, { ...style, statePrefix }));
  const accepted = await firstAccepted(ask, stops);
  // No hook runs for a commit of state, so one that takes only `feat` and `fix` blocks nothing.
  const statePrefix = prefixes[stops.indexOf(accepted ?? '')] ?? prefixes[0];
  const messages = messagesIn({ ...style, statePrefix });
  if (accepted === undefined && (await firstAccepted(ask, messages)) === undefined) {
    const [tried = ''] = isAsked ? messages : [usual];
    const remedy = 'Give --auto-commit-message a format that the hook accepts; %d is the iteration.';
    throw refused(tried, objection ?? (await ask(tried)) ?? '', remedy);
  }
  if (!isAsked) {
    const why = `The commit-msg hook refuses "${subjectOf(usual)}"`;
    session.say('info', `${why}, so Ralph writes conventional commits, as with --commit-style=conventional.`);
  }
  session.statePrefix = statePrefix;
}

function nextOccasion({ store }: Job): Occasion {
  const { plan, progress } = store.state;
  const [next] = readyPhases(plan);
  const phase = next && { ...next, project: undefined, total: plan.phases.length };
  const what = phase ? `completed ${phaseName(phase)}` : 'repair the plan';
  return { kind: 'work', iteration: progress.iteration + 1, what, phase };
}

function refused(message: string, objection: string, remedy: string): RalphError {
  return new RalphError(`The commit-msg hook refuses "${subjectOf(message)}":\n${clip(objection, 2000)}`, remedy);
}
