import { join, posix, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { existsSync } from 'node:fs';
import type { Issue, PullRequest } from '../../deliver/forge/forge.js';
import { admit, NotAdmitted } from '../../deliver/forge/issues.js';
import { RalphError, unlessRefused, UsageError } from '../../errors.js';
import { planOf } from '../../deliver/forge/marks.js';
import { FORGE_TOKENS, openForge } from '../../deliver/forge/open.js';
import { remoteUrlOf } from '../../deliver/remote/target.js';
import type { Repo } from '../../git/git.js';
import { onePlanOf, plansIn } from '../../plan/find.js';
import { isTemplate, namedFile } from '../plan/homes.js';
import { issuesOf } from '../../plan/origins.js';
import { readPlan } from '../../plan/read.js';
import type { Env } from '../../process/start.js';
import type { State } from '../../record/entries.js';
import { idOfPlan } from '../../record/local/folders.js';
import { stateFilesOf } from '../../record/names.js';
import { entriesOf, foldersUp, relativePath } from '../../text/files.js';
import { everyLoop, type Workspace } from '../../workspace/workspace.js';
import { isClosed } from '../../record/progress.js';
import { storeOf } from '../status.js';
import { listSome } from '../../text/words.js';
import { describeProjects, homeOf, ownerOf, usualPlansOf } from '../../workspace/projects.js';
import type { GitHub } from '../../deliver/forge/github.js';

export interface Contact {
  forge: GitHub;
  repo: Repo;
  token: string;
  /** For the processes that the command starts. */
  env: Env;
  /** The open pull requests of plans, by the plan's path. */
  requests: Map<string, PullRequest & { issues: number[] }>;
}

/** Where an issue's plan goes. Paths are from the repository's root. */
export interface Destination {
  plan: string;
  /** The plan that is there now, unless that is the template. It differs from `plan` where it is not Markdown. */
  present?: string;
  project?: string;
}

/** `cart`, or `project: cart`, `scope:cart`, `area/cart`. */
const PREFIX = /^(?:project|scope|area|package|pkg|app|lib)\s*[:/]\s*/i;

export async function contactForge(workspace: Workspace, env: Env, onWait?: (why: string) => void): Promise<Contact> {
  const { repo, cwd } = workspace;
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

interface Intake {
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
  const homes = new Map<number, string>();
  const seen = new Set<string>();
  const lookBeside = (plan: string): void => {
    if (seen.has(plan)) return;
    const folder = posix.join(stateFilesOf(plan).folder, 'archive');
    const archived = entriesOf(join(workspace.root, folder)).map(({ name }) => posix.join(folder, name));
    for (const path of [...archived.filter((each) => each.endsWith('.md')), plan]) {
      const read = unlessRefused(() => readPlan(join(workspace.root, path), path));
      for (const number of read ? issuesOf(read) : []) homes.set(number, path);
    }
    seen.add(plan);
  };
  for (const { issues: numbers, url } of requests.values()) for (const number of numbers) homes.set(number, url);
  for (const { plan } of everyLoop(workspace)) lookBeside(plan);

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

/** By the options, or else the issue's labels, or else the current folder. An issue's text has no say. */
export function destinationsIn(workspace: Workspace, graph: ProjectGraph): (issue: Issue) => Destination {
  const { cwd, root, nxRoot = cwd, plan: option, project: name } = workspace;
  const told = [...graph.values()].map((each) => ({ name: each.name, root: resolve(nxRoot, each.root) }));
  const projects = describeProjects(nxRoot, told, 'ralph');
  const chosen = projects.find((each) => each.name === name);
  if (name !== undefined && !chosen) {
    const remedy =
      graph.size > 0 ? `Name one of ${listSome([...graph.keys()].sort(), 30)}.` : 'Name a file with --plan.';
    throw new UsageError(`There is no project "${name}".`, remedy);
  }
  const named = option && option.source !== 'nx.json' ? namedFile(workspace, option.path) : undefined;

  return ({ number, labels }) => {
    const names = labels.flatMap((label) => [label, label.replace(PREFIX, '')]).map((label) => label.toLowerCase());
    const labelled = named || chosen ? [] : projects.filter((each) => names.includes(each.name.toLowerCase()));
    if (labelled.length > 1) {
      const which = listSome(labelled.map((each) => each.name).sort());
      throw new NotAdmitted(`The labels of #${number} name several projects: ${which}.`, 'Choose one with --project.');
    }
    const around = projects.find((each) => foldersUp(cwd).includes(each.root));
    const project = chosen ?? (named ? ownerOf(named, projects) : (labelled[0] ?? around));
    const present = named ? displacedBy(named) : onePlanOf(project ? usualPlansOf(project) : plansIn(nxRoot));
    const plan = present && /\.md$/i.test(present) ? present : (named ?? join(project?.root ?? nxRoot, 'PRD.md'));
    return {
      plan: relativePath(root, plan),
      present: present && existsSync(present) && !isTemplate(present) ? relativePath(root, present) : undefined,
      project: project?.name,
    };
  };
}

/** A PRD.md also takes the place of a prd.json in its folder. */
function displacedBy(file: string): string {
  const home = homeOf(file);
  return (!existsSync(file) && home && onePlanOf(plansIn(home))) || file;
}

/** The plan that is in the way of a new one. */
export function openPlanAt(root: string, present: string | undefined): State | undefined {
  const state = present === undefined ? undefined : storeOf(root, present).state;
  return state && !isClosed(state.progress, state.plan) ? state : undefined;
}
