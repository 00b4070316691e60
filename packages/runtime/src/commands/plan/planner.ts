import { join } from 'node:path';
import { faultOf, UsageError } from '../../errors.js';
import type { Role, RunResult, Stop } from '../../events.js';
import type { Options } from '../../options/options.generated.js';
import { resolveOptions } from '../../options/resolve.js';
import { plannerPrompt, type PlanningBrief } from '../../roles/planner.js';
import { announce, chooseAgents } from '../../run/agents.js';
import { dryRunOf } from '../../run/dry-run.js';
import { flagsToCarry } from '../../run/next.js';
import { openJob, requestOf } from '../../run/read.js';
import { inSession, takeTurn } from '../../run/session.js';
import type { RunRequest } from '../../session/request.js';
import type { Session } from '../../session/session.js';
import { relativePath } from '../../text/files.js';
import { count, listSome, oneLine, shellWord } from '../../text/words.js';
import { openCopy } from '../../trees/open.js';
import { commandLine, finishCommand, planFlag } from '../../workspace/program.js';
import type { Job } from '../../workspace/job.js';
import { homesIn, isTaken, writeNew, type Home, type Homes } from './homes.js';
import { draftInRounds, type Draft, type Drafting } from './rounds.js';

export interface PlanRequest extends Omit<RunRequest, 'prompt' | 'target' | 'resumeFrom' | 'checks'> {
  goal: string;
  /** How many drafts the planner may make, from 1 to 10. Default: 3. */
  rounds?: number | string;
}

const ROUNDS = { usual: 3, most: 10 };
/** Planning is read as a prompt is, and neither checks nor commits. */
const BORROWED: Options = { autoCommit: false, verify: false, roles: ['architect'] };

export function plan(request: PlanRequest): Promise<RunResult> {
  return inSession(request, async (session) => {
    const { goal } = request;
    const wanted = requestOf(session, { ...request, prompt: goal, options: { ...request.options, ...BORROWED } });
    const rounds = Number(request.rounds ?? ROUNDS.usual);
    if (!Number.isInteger(rounds) || rounds < 1 || rounds > ROUNDS.most)
      throw new UsageError(`--rounds cannot be "${request.rounds}".`, `Give a whole number from 1 to ${ROUNDS.most}.`);
    if (goal.trim() === '') throw new UsageError('The goal is empty.', 'Say what is to be achieved.');

    const found = await openJob(session, { ...wanted, needsGraph: true });
    // The rounds bound the work, so the time limit that a prompt has by default does not apply.
    session.limitTo(resolveOptions(found.layers, 'plan').settings.timeout);
    const job = { ...found, roles: new Set<Role>(['planner', 'architect']) };
    const homes = homesIn(job, request.options?.plan);
    const brief = briefOf(job, homes, goal);
    if (job.settings.dryRun) {
      const calls = `2 for a round (planner, architect), and at most ${count(rounds, 'round')}.`;
      return dryRunOf(session, `Agent calls: ${calls}\n\nPrompt:\n\n${plannerPrompt(brief)}`);
    }

    await takeTurn(session, job);
    chooseAgents(session, job);
    announce(session, job);
    const lane = await openCopy(session, job);
    const drafting = await draftInRounds(lane, brief, homes, rounds).finally(() => lane.close());
    // What was paid for is written, however the rounds ended.
    try {
      return drafting.drafts ? deliverPlans(session, job, request, drafting) : deliverText(job, drafting, homes.only);
    } catch (error) {
      const message = `The plan could not be written: ${faultOf(error).message}`;
      return { outcome: 'failed', message, remedy: `The draft is kept in ${drafting.copy}.` };
    }
  });
}

function briefOf({ graph, home, project: own, stack, constraints }: Job, { only }: Homes, goal: string): PlanningBrief {
  const projects = [...(graph?.values() ?? [])]
    .map((project) => ({ ...project, hasPlan: isTaken(join(home, project.root, 'PRD.md')) }))
    .sort((a, b) => Number(b.name === own?.name) - Number(a.name === own?.name) || a.root.localeCompare(b.root));
  return {
    goal,
    stack,
    projects,
    only: only && (own ? `the project ${own.name}` : 'the whole workspace'),
    constraints: constraints && JSON.stringify(constraints),
  };
}

/** Only a plan whose rounds came to their end gets a plan's name. */
function deliverPlans(session: Session, job: Job, request: PlanRequest, drafting: Drafting): Stop & { next?: string } {
  const { drafts = [], objection, stop } = drafting;
  const { cwd } = job.workspace;
  const remark = objection && `\n<!-- Not approved. ${oneLine(objection, 4000).replace(/--+(?=!?>)/g, '-')} -->\n`;
  const written = drafts.map((draft) => {
    const file = writeNew(draft.file, draft.text + (remark ?? ''), stop !== undefined);
    const finish = finishCommand(draft.file, cwd);
    return { ...draft, displaced: file !== draft.file, finish, path: relativePath(cwd, file) };
  });
  const names = written.map(({ path, plan }) => `${path} (${count(plan.phases.length, 'phase')})`);
  const files = listSome(names, 30);
  if (stop) return { ...stop, message: `${stop.message}\nThe last draft, not approved, is kept as ${files}.` };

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
  // The runs carry the options that the user gave, and none that planning borrowed.
  const own = job.layers.map((each) => (each.source === 'flag' ? { ...each, values: { ...request.options } } : each));
  const flags = flagsToCarry(session, resolveOptions(own, 'plan'));
  const runs = written.map(({ project, path }) => {
    const aim = project !== undefined ? ['--project', shellWord(project)] : planFlag(path);
    return commandLine({ from: request.cwd, cwd }, 'run', ...aim, ...flags);
  });
  const next = displaced.length === 0 ? runs.join(' && ') : undefined;
  return { outcome: 'done', message: `Wrote ${files}, approved by the architect.`, remedy, next };
}

function deliverText({ workspace: { cwd }, home }: Job, { unreadable, stop }: Drafting, only?: Home): Stop {
  const ending = stop ?? { outcome: 'failed', message: 'The planner gave no plan that Ralph can read.' };
  if (!unreadable) return ending;
  const path = relativePath(cwd, writeNew(only?.file ?? join(home, 'PRD.md'), unreadable.text, true));
  const remedy = `Its last message is kept as ${path}. Fix that, or delete it and plan again.`;
  return { ...ending, message: `${ending.message}\n${unreadable.faults}`, remedy };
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
