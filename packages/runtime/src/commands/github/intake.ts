import { join, posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import type { Forge, Issue, PullRequest } from '../../deliver/forge/forge.js';
import { admit, NotAdmitted } from '../../deliver/forge/issues.js';
import { planOf } from '../../deliver/forge/marks.js';
import { FORGE_TOKENS, openForge } from '../../deliver/forge/open.js';
import { remoteUrlOf } from '../../deliver/remote/target.js';
import { RalphError, unlessRefused } from '../../errors.js';
import type { Repo } from '../../git/git.js';
import { issuesOf } from '../../plan/origins.js';
import { readPlan } from '../../plan/read.js';
import type { Env } from '../../process/start.js';
import { planFolder } from '../../record/local/folders.js';
import { stateFilesOf } from '../../record/names.js';
import { entriesOf } from '../../text/files.js';
import { everyLoop, type Workspace } from '../../workspace/workspace.js';
import { destinationsIn, type Destination } from './places.js';

/** A command's way to the forge. */
export interface Contact {
  forge: Forge;
  repo: Repo;
  token: string;
  /** For the processes that the command starts. */
  env: Env;
  /** The open pull requests of plans, by the plan's path. */
  requests: Map<string, PullRequest & { issues: number[] }>;
}

export async function contactForge(
  { repo, cwd }: Workspace,
  env: Env,
  onWait?: (why: string) => void,
): Promise<Contact> {
  if (!repo) throw new RalphError(`${cwd} is in no git repository.`, 'Run this in a clone.');
  const { forge, token } = await openForge({
    env,
    cwd,
    remoteUrl: () => remoteUrlOf(repo),
    async pause(ms, why) {
      if (why) onWait?.(`${why} Trying again in ${Math.ceil(ms / 1000)} s.`);
      return sleep(ms, true);
    },
  });
  const requests: Contact['requests'] = new Map();
  for (const request of await forge.openPullRequests()) {
    const about = planOf(request, idOfPlan);
    if (about) requests.set(about.plan, { ...request, issues: about.issues });
  }
  const others = Object.entries(env).filter(([name]) => !FORGE_TOKENS.includes(name));
  return { forge, repo, token, requests, env: Object.fromEntries(others) };
}

export function idOfPlan(plan: string): string {
  return planFolder('', plan).id;
}

/** What is to become of some issues. */
export interface Intake {
  fresh: (Destination & { issue: Issue })[];
  /** Each with the plan, or the pull request, that has it already. */
  known: { issue: number; where: string }[];
  refused: NotAdmitted[];
}

/** Sorts them, and writes nothing. */
export async function sortIssues(
  issues: readonly Issue[],
  { workspace, graph, label }: { workspace: Workspace; graph: ProjectGraph; label?: string },
  { forge, requests }: Contact,
): Promise<Intake> {
  const destinationOf = destinationsIn(workspace, graph);
  const plans = everyLoop(workspace).map(({ plan }) => plan);
  const homes = new Map<number, string>();
  const seen = new Set<string>();
  const lookBeside = (plan: string): void => {
    for (const path of seen.has(plan) ? [] : [...archivedBeside(workspace.root, plan), plan]) {
      const read = unlessRefused(() => readPlan(join(workspace.root, path), path));
      for (const number of read ? issuesOf(read) : []) homes.set(number, path);
    }
    seen.add(plan);
  };
  for (const { issues: numbers, url } of requests.values()) for (const number of numbers) homes.set(number, url);
  plans.forEach(lookBeside);

  const intake: Intake = { fresh: [], known: [], refused: [] };
  for (const issue of issues) {
    try {
      if (!homes.has(issue.number)) lookBeside(destinationOf(issue).plan);
      const where = homes.get(issue.number);
      if (where) intake.known.push({ issue: issue.number, where });
      else intake.fresh.push({ ...destinationOf(issue), issue: await admit(forge, issue, label) });
    } catch (error) {
      if (!(error instanceof NotAdmitted)) throw error;
      intake.refused.push(error);
    }
  }
  return intake;
}

function archivedBeside(root: string, plan: string): string[] {
  const folder = posix.join(stateFilesOf(plan).folder, 'archive');
  return entriesOf(join(root, folder)).flatMap(({ name }) => (name.endsWith('.md') ? posix.join(folder, name) : []));
}
