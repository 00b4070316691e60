import { asRalphError } from '../errors.js';
import type { Role } from '../events.js';
import { coderBriefingOf, contextEntry, type Scene } from '../loop/briefing.js';
import { newTally } from '../session/tally.js';
import { OPTION_SPECS } from '../options/specs.js';
import { readyPhases } from '../plan/order.js';
import { coderPrompt } from '../roles/prompts/coder.js';
import { readNotes } from '../state/local/inbox.js';
import { isClosed } from '../state/progress.js';
import { relativePath } from '../text/files.js';
import { count, listSome } from '../text/words.js';
import { verifierFor, type Stage } from './lanes.js';

/** What a run would do, in words. It calls no agent and writes nothing. */
export async function describeRun(stage: Stage, agentName: () => string, pauseReason?: string): Promise<string> {
  const { session, setup, folder } = stage;
  const { place, settings, store, roles, constraints } = setup;
  const { plan, progress } = store.state;
  const survey = await verifierFor(stage, place.workspace).survey(undefined, session.signal);
  const [phase] = readyPhases(plan);

  const { clock, channel } = session;
  const loop: Scene['loop'] = {
    ...setup,
    project: place.project?.name,
    folder,
    tally: newTally(),
    clock,
    redactor: channel.redactor,
  };
  const workspace = relativePath(place.root, place.workspace);
  const lane: Scene['lane'] = {
    cwd: place.workspace,
    workspace,
    constraints,
    site: { store },
    base: { survey, red: [], suspect: [] },
  };
  const context = contextEntry({ loop, lane });
  if (context) store.apply(context);

  const others = survey.graph ? ', and the same targets of each project that a change affects' : '';
  const checks = [...survey.ownChecks, ...(phase?.verify ?? [])];
  const idle = isClosed(progress, plan) ? 'none, the plan is closed' : 'none, the plan only has to be closed';
  return [
    `Options:\n${optionLines(stage).join('\n')}`,
    [
      store.layout.plan && `Plan: ${store.layout.plan}`,
      pauseReason,
      `Next phase: ${phase ? `${phase.position} of ${plan.phases.length}, ${phase.title}` : idle}`,
      `Agent: ${unlessMissing(agentName)}`,
      `Roles: ${[...roles].join(', ')}`,
      `Agent calls: ${describeCalls(roles)}`,
      `Checks: ${settings.verify ? (listSome(checks, 30) || 'none') + others : 'off'}`,
    ]
      .filter(Boolean)
      .join('\n'),
    phase && `Prompt:\n\n${coderPrompt({ ...coderBriefingOf({ loop, lane, phase }), notes: readNotes(folder).texts })}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function optionLines({ setup }: Stage): string[] {
  const width = Math.max(...OPTION_SPECS.map(({ flag }) => flag.length));
  return OPTION_SPECS.flatMap(({ name, flag }) => {
    const { given, source } = setup.origins[name] ?? {};
    const value = Array.isArray(given) ? given.join(', ') : String(given);
    return source === undefined || value === '' ? [] : [`  --${flag.padEnd(width)} ${value}  (${source})`];
  });
}

function describeCalls(roles: ReadonlySet<Role>): string {
  const among = (...some: Role[]): Role[] => some.filter((role) => roles.has(role));
  const [phase, closing] = [among('coder', 'tester', 'reviewer'), among('architect', 'deslop')];
  return [
    `${count(phase.length, 'call')} for a phase that passes at once (${phase.join(', ')}), and up to as many for each retry.`,
    closing.length > 0 && `${count(closing.length, 'call')} to close the plan (${closing.join(', ')}).`,
    roles.has('oracle') && 'One more whenever the oracle is due.',
    roles.size > 1 && '--roles=coder spends the fewest.',
  ]
    .filter(Boolean)
    .join(' ');
}

function unlessMissing(agentName: () => string): string {
  try {
    return agentName();
  } catch (error) {
    const fault = asRalphError(error);
    if (!fault) throw error;
    return `none. ${fault.message} ${fault.remedy}`;
  }
}
