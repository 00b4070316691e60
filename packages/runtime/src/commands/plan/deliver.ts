import { join } from 'node:path';
import { faultOf } from '../../errors.js';
import type { Stop } from '../../events.js';
import { finishCommand, planFlag } from '../../workspace/program.js';
import type { Location } from '../../workspace/locate.js';
import { relativePath } from '../../text/files.js';
import { count, listSome, oneLine, shellWord } from '../../text/words.js';
import type { Draft } from './drafts.js';
import { writeNew, type Home } from './homes.js';
import type { Drafting } from './rounds.js';

type Ending = Stop & { next?: string };

/** Spells a run for each plan that `aims` names, as one command. */
type Suggest = (aims: string[][]) => string;

/** Writes what was paid for, and says where it is. Only a plan whose rounds came to their end gets a plan's name. */
export function deliver(place: Location, drafting: Drafting, only: Home | undefined, suggest: Suggest): Ending {
  try {
    return drafting.readable
      ? deliverPlans(place, drafting.readable, drafting.stop, suggest)
      : deliverText(place, drafting, only);
  } catch (error) {
    const fault = faultOf(error);
    return {
      outcome: 'failed',
      message: `The plan could not be written: ${fault.message}`,
      remedy: `The draft is kept in ${drafting.copy}.`,
    };
  }
}

function deliverPlans(
  { workspace: { cwd } }: Location,
  { drafts, objection }: NonNullable<Drafting['readable']>,
  stop: Stop | undefined,
  suggest: Suggest,
): Ending {
  const remark = objection && `\n<!-- Not approved. ${oneLine(objection, 4000).replace(/--+(?=!?>)/g, '-')} -->\n`;
  const written = drafts.map((draft) => {
    const file = writeNew(draft.file, draft.text + (remark ?? ''), stop !== undefined);
    const finish = finishCommand(draft.file, cwd);
    return { ...draft, displaced: file !== draft.file, finish, path: relativePath(cwd, file) };
  });
  const files = listSome(
    written.map(({ path, plan }) => `${path} (${count(plan.phases.length, 'phase')})`),
    30,
  );
  if (stop)
    return {
      ...stop,
      message: `${stop.message}\nThe last draft, not approved, is kept as ${files}.`,
      remedy: remedyFor(stop),
    };

  const displaced = written.filter((draft) => draft.displaced && !draft.finish).map(({ path }) => path);
  const advice = [
    'Nothing is committed. Read and edit the plan before you run it.',
    displaced.length > 0 &&
      `Next to ${listSome(displaced)} there is a plan already. Move the phases into it, and delete the draft.`,
    ...written.map(
      ({ displaced, finish, path }) =>
        displaced && finish && `Next to ${path} is a closed plan. Run "${finish}", then rename the draft to PRD.md.`,
    ),
    ...written.flatMap(directivesOf),
  ];
  const remedy = advice.filter(Boolean).join('\n');
  if (objection)
    return { outcome: 'failed', message: `Wrote ${files}, without approval. ${oneLine(objection, 1000)}`, remedy };
  const aims = written.map(({ project, path }) =>
    project !== undefined ? ['--project', shellWord(project)] : planFlag(path),
  );
  const next = displaced.length === 0 ? suggest(aims) : undefined;
  return { outcome: 'done', message: `Wrote ${files}, approved by the architect.`, remedy, next };
}

function deliverText(
  { workspace: { cwd }, home }: Location,
  { unreadable, stop }: Drafting,
  only: Home | undefined,
): Stop {
  const ending = stop ?? { outcome: 'failed', message: 'The planner gave no plan that Ralph can read.' };
  if (!unreadable) return { ...ending, remedy: remedyFor(ending) };
  const path = relativePath(cwd, writeNew(only?.file ?? join(home, 'PRD.md'), unreadable.text, true));
  return {
    ...ending,
    message: `${ending.message}\n${unreadable.faults}`,
    remedy: `Its last message is kept as ${path}. Fix that, or delete it and plan again.`,
  };
}

/** Unlike a run, planning does not go on where it stopped. */
function remedyFor({ outcome, remedy }: Stop): string | undefined {
  return ['failed', 'agent-error', 'blocked'].includes(outcome) ? remedy : undefined;
}

/** What a model wrote here will run as the user, or loosen a guard. */
function directivesOf({ path, plan }: Draft): string[] {
  return plan.phases.flatMap(({ line, verify, measure, migration, codemod, allow }) => [
    ...(migration ? [`${path}:${line} will run the migration: ${oneLine(migration)}`] : []),
    ...[...verify, ...[codemod, measure].flatMap((command) => command ?? [])].map(
      (command) => `${path}:${line} will run the command: ${oneLine(command)}`,
    ),
    ...(allow.checkChanges ? [`${path}:${line} allows changes to the checks.`] : []),
    ...(allow.failingChecks ? [`${path}:${line} allows failing checks.`] : []),
    ...(allow.noProof ? [`${path}:${line} allows unproven work.`] : []),
  ]);
}
