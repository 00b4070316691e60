import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RalphError, UsageError } from '../../errors.js';
import { isFinished, type Plan } from '../../plan/plan.js';
import { parsePlan } from '../../plan/read.js';
import { isClosed } from '../../record/progress.js';
import type { PlanStore } from '../../record/store.js';
import { isRecord, parseJson } from '../../text/json.js';
import { count, listSome, oneLine } from '../../text/words.js';
import { loopsAround, type KnownLoop, type Workspace } from '../../workspace/workspace.js';
import { statusOf, storeOf } from '../status.js';

/** The one plan that the command is about. Among several, it is the one that is closed. */
export function chooseLoop(workspace: Workspace): KnownLoop {
  const loops = loopsAround(workspace).filter(({ plan }) => existsSync(join(workspace.root, plan)));
  const closed = loops.length > 1 ? loops.filter((loop) => statusOf(workspace, loop).state === 'closed') : loops;
  const [only, ...others] = closed;
  if (only && others.length === 0) {
    if (!statusOf(workspace, only).interrupted) return only;
    throw new RalphError(`A run on ${only.plan} was killed.`, 'Run Ralph once more, to save its work.');
  }
  if (loops.length === 0) {
    const where = workspace.plan ? `at ${workspace.plan.path}` : 'here';
    throw new RalphError(`There is no plan ${where} to finish.`, '"ralph status" lists the plans.');
  }
  const names = (some: readonly KnownLoop[]): string => listSome(some.map(({ plan }) => plan));
  if (!only)
    throw new RalphError(`None of these plans is closed: ${names(loops)}.`, '"ralph status" says what is left.');
  throw new UsageError(`Several plans are closed: ${names(closed)}.`, 'Choose one with --project or --plan.');
}

export function closedStore(workspace: Workspace, loop: KnownLoop): PlanStore {
  const { plan: path } = loop;
  const store = storeOf(workspace.root, path, workspace.planTag);
  const { plan, progress } = store.state;
  if (isClosed(progress, plan)) {
    refuseOpenTags(plan);
    return store;
  }
  const open = plan.phases.filter(({ done, optional }) => !done && !optional).map(({ title }) => oneLine(title, 60));
  throw new RalphError(
    open.length > 0
      ? `${path} is not closed. It has ${count(open.length, 'open phase')}: ${listSome(open, 3)}.`
      : `${path} is not closed. Its final verification has not passed yet.`,
    `Run Ralph until the plan is done${open.length > 0 ? ', after deleting any phase that you no longer want' : ''}. Nothing was changed.`,
  );
}

/** A Task Master file holds a plan for each tag, and is archived as a whole. */
function refuseOpenTags({ bytes, path, source }: Plan): void {
  const file = source.format === 'json' ? parseJson(bytes, path) : undefined;
  const open = Object.entries(isRecord(file) ? file : {}).flatMap(([tag, value]) => {
    const hasTasks = isRecord(value) && Array.isArray(value.tasks) && value.tasks.length > 0;
    return hasTasks && !isFinished(parsePlan(bytes, path, tag)) ? tag : [];
  });
  if (open.length === 0) return;
  throw new RalphError(
    `${path} has open tasks under other tags: ${listSome(open)}.`,
    'Run them first, with --plan-tag.',
  );
}
