/** What a run must know of the others under one `nx run-many`, which Nx starts one after another. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { listOf } from '../checks/manifest.js';
import { unlessRefused } from '../errors.js';
import type { Stop } from '../events.js';
import { takeRecall } from '../record/local/inbox.js';
import { PlanStore } from '../record/store.js';
import type { Session } from '../session/session.js';
import { RUN_AGAIN } from '../session/tally.js';
import { system } from '../system/current.js';
import { relativePath } from '../text/files.js';
import { listSome } from '../text/words.js';
import { describeProjects, usualPlansOf } from '../workspace/projects.js';
import type { Job } from '../workspace/job.js';
import { layoutOf } from '../workspace/own-files.js';

/** `ralph cancel` is also for a run that waited its turn: one whose Nx command had begun before the cancel. */
export function cancelledWhileQueued({ env }: Session, { folder }: Job): Stop | undefined {
  const cancelledAt = takeRecall(folder);
  if (cancelledAt === undefined || env.NX_TASK_TARGET_PROJECT === undefined) return undefined;
  // Nx 24 sets the first variable, and Nx 23 the second.
  const told = env.NX_INVOCATION_ANCESTOR_PIDS?.match(/\d+/g)?.at(-1) ?? env.NX_INVOCATION_ROOT_PID;
  const age = system.ageOf(Number(told) || process.ppid);
  if (age === undefined || Date.now() - age > cancelledAt) return undefined;
  return { outcome: 'cancelled', message: 'The run was cancelled before it started.', remedy: RUN_AGAIN };
}

/** Work on a project may have to be done again once the plans of its libraries have changed them. */
export function warnOfOpenLibraries(session: Session, job: Job): void {
  const { graph, project, home, request, store, workspace } = job;
  if (!graph || !project || job.plan === undefined || store.isClosed) return;
  if (listOf(project.targets[request.target]?.dependsOn).includes(`^${request.target}`)) return;

  const used = new Set(project.dependencies);
  for (const name of used) for (const next of graph.get(name)?.dependencies ?? []) used.add(next);
  const libraries = [...used].flatMap((name) => (name === project.name ? [] : (graph.get(name) ?? [])));
  const told = libraries.map(({ name, root, targets }) => {
    return { name, root: resolve(home, root), plan: targets[request.target]?.options?.plan };
  });
  const isOpen = (file: string): boolean => {
    const layout = layoutOf(workspace.root, relativePath(workspace.root, file));
    return unlessRefused(() => !new PlanStore(workspace.root, layout).isClosed) ?? false;
  };
  const open = describeProjects(home, told, request.target)
    .filter((library) => usualPlansOf(library).some((file) => file !== job.plan && existsSync(file) && isOpen(file)))
    .map(({ name }) => name);
  if (open.length === 0) return;
  session.warn(
    `${project.name} uses ${listSome(open.sort())}, whose ${open.length === 1 ? 'plan is' : 'plans are'} still open. ` +
      'To have Nx run the plans of libraries first, set "ordered": true in the plugin\'s options in nx.json.',
  );
}
