import { graphOf } from '../sandbox/open.js';
import { relativePath } from '../text/files.js';
import type { Survey } from '../checks/verifier.js';
import { redactorFor } from '../workspace/secrets.js';
import { GATES } from '../judge/gates.js';
import { readOwnWork, repositoryOf, type GuardRequest, type TreeJudgement } from './own-work.js';

/** Judges the working tree by the gates that run nothing. With a `proof`, it is `ralph check`. */
export async function guardTree(request: GuardRequest = {}): Promise<TreeJudgement> {
  if ((request.options?.proof ?? 'off') !== 'off') return (await import('./check.js')).checkTree(request);
  const workspace = repositoryOf(request);
  const { repo, root, nxRoot } = workspace;
  const { change, constraints, judgement } = await readOwnWork(workspace, request);
  const { allowProjects = [], denyProjects = [] } = constraints ?? {};
  const needsGraph = nxRoot && change.files.length > 0 && allowProjects.length + denyProjects.length > 0;
  const graph = needsGraph ? await graphOf(workspace, repo.env) : undefined;
  const survey: Survey = { graph, checks: new Map(), ownChecks: [], commands: [] };

  const files = {
    repo,
    workspace: relativePath(root, nxRoot ?? root),
    change,
    constraints,
    credentials: redactorFor(workspace, repo.env).credentials,
    before: survey,
    after: survey,
    // Only a loop knows whether its phase may change the checks, and its commits pass through the user's hooks.
    allowCheckChanges: true,
  };
  for (const gate of GATES) {
    const { refusals = [], notes = [] } = (await gate.inspect?.(files)) ?? {};
    judgement.refusals.push(...refusals);
    judgement.notes.push(...notes);
  }
  return judgement;
}
