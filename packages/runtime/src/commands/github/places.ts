import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UsageError } from '../../errors.js';
import type { Issue } from '../../deliver/forge/forge.js';
import { NotAdmitted } from '../../deliver/forge/issues.js';
import { onePlanOf, plansIn } from '../../plan/find.js';
import type { State } from '../../record/entries.js';
import { isClosed } from '../../record/progress.js';
import { foldersUp, isInside, relativePath } from '../../text/files.js';
import { listSome } from '../../text/words.js';
import type { ProjectGraph } from '../../checks/nx/graph.js';
import { describeProjects, homeOf, ownerOf, usualPlansOf } from '../../workspace/projects.js';
import type { Workspace } from '../../workspace/workspace.js';
import { isBlank } from '../plan/homes.js';
import { storeOf } from '../status.js';

/** Where an issue's plan goes. Paths are from the repository's root. */
export interface Destination {
  plan: string;
  /** The plan that is there now, unless that is the template. It differs from `plan` where it is not Markdown. */
  present?: string;
  project?: string;
}

/** `cart`, or `project: cart`, `scope:cart`, `area/cart`. */
const PREFIX = /^(?:project|scope|area|package|pkg|app|lib)\s*[:/]\s*/i;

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
  const named = option && option.source !== 'nx.json' ? resolve(cwd, option.path) : undefined;
  if (named && !(/\.md$/i.test(named) && isInside(root, named)))
    throw new UsageError(`A plan cannot be written to ${option?.path}.`, `Give --plan a .md file within ${root}.`);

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
      present: present && existsSync(present) && !isBlank(present) ? relativePath(root, present) : undefined,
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
