import { readFileSync, statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { Tree } from '@nx/devkit';
import {
  decodeExactly,
  draftPlan,
  formatJson,
  newProgress,
  projectRootTest,
  stateFilesOf,
  UsageError,
} from 'nx-ralph/internal';
import { readManifest } from '../../manifest.js';
import type { Project } from './project.js';

export interface Scaffold {
  plan: string;
  state: 'template' | 'drafted' | 'kept';
}

/** Writes the plan and its progress.json, where they are missing. */
export function scaffoldPlan(tree: Tree, project: Project, given: { existing?: string; prd?: string }): Scaffold {
  const { existing, prd } = given;
  const plan = existing ?? posix.join(project.root, 'PRD.md');
  const state = tree.exists(plan) ? 'kept' : prd === undefined ? 'template' : 'drafted';
  if (state !== 'kept') tree.write(plan, draftPlan(project.name, prd && textOf(prd, tree.root)));
  writeIfMissing(tree, stateFilesOf(plan).progress, newProgress(new Date()));
  // Inference cannot see a project that only another plugin makes.
  if (!projectRootTest(tree.root, readManifest)(project.root)) {
    writeIfMissing(tree, posix.join(project.root, 'project.json'), { name: project.name });
  }
  return { plan, state };
}

/** Limits that ordinary work stays within, with every key there to edit. */
export function scaffoldConstraints(tree: Tree, folder: string): void {
  writeIfMissing(tree, posix.join(folder, 'constraints.json'), {
    version: 1,
    iteration: { maxFilesChanged: 30, maxLinesChanged: 1500 },
    scope: { allowPaths: [], denyPaths: ['.github/'], allowProjects: [], denyProjects: [] },
    dependencies: { allowDependencyChanges: false },
  });
}

function writeIfMissing(tree: Tree, path: string, value: object): void {
  if (!tree.exists(path)) tree.write(path, formatJson(value));
}

function textOf(prd: string, workspaceRoot: string): string {
  // `npx` leaves the folder that the user typed in as INIT_CWD.
  const folders = [process.env.INIT_CWD ?? process.cwd(), workspaceRoot];
  const file = folders.map((folder) => resolve(folder, prd)).find(isFile);
  if (file) return decodeExactly(readFileSync(file), prd).text;
  if (!/^\S+\.(md|markdown|txt|json)$/i.test(prd)) return prd;
  throw new UsageError(
    `--prd names the file ${prd}, which does not exist.`,
    'Correct the path, or give the text itself.',
  );
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // Most texts are no valid path at all.
    return false;
  }
}
