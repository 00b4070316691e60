import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { CreateNodesResult, CreateNodesV2, ProjectConfiguration, TargetConfiguration } from '@nx/devkit';
import {
  installedPackage,
  isAmongTests,
  packageNameIn,
  PLAN_ENDINGS,
  PLAN_KEY,
  planHome,
  planProjectName,
  projectRootTest,
  readJsonFile,
  stateFilesOf,
} from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';
import { exclusionsFor, NOT_RALPH } from '../not-ralph.js';

/** Defaults for every loop. The loop reads them from nx.json itself, so they are not copied into targets. */
export type PluginOptions = Options;
type Node = [file: string, result: CreateNodesResult];

interface Setting {
  packageName: string;
  /** NaN where Nx is not installed in the workspace's node_modules. */
  nxMajor: number;
  options: Options;
}

/** Gives each project with a plan its targets, and each plan outside them a project. No plan is opened, so a malformed one cannot break the graph. */
export const createNodes: CreateNodesV2<PluginOptions> = [
  // A plan of another name is known by the file that holds its progress.
  '**/{[Pp][Rr][Dd].[Mm][Dd],[Pp][Rr][Dd].[Jj][Ss][Oo][Nn],*.progress.json}',
  (files, options, { workspaceRoot }) => {
    const isProjectRoot = projectRootTest(workspaceRoot, readJsonFile);
    const setting = {
      packageName: packageNameIn(workspaceRoot),
      nxMajor: parseInt(installedPackage(workspaceRoot, 'nx')?.version ?? ''),
      options: options ?? {},
    };
    const names = new Set<string>();
    const outside = outsidePlans(files, workspaceRoot, isProjectRoot).map(([file, plan]): Node => {
      const project = projectFor(plan, setting, names);
      return [file, { projects: { [project.root]: project } }];
    });
    const inside = files.flatMap((plan): Node[] => {
      const root = planHome(plan);
      if (root === undefined || !isProjectRoot(root)) return [];
      const project = {
        namedInputs: { [NOT_RALPH]: exclusionsFor([posix.relative(root, plan)]) },
        targets: targetsFor(setting),
        metadata: { targetGroups: { Ralph: ['ralph', 'ralph-status', 'ralph-report'] } },
      };
      return [[plan, { projects: { [root]: project } }]];
    });
    return [...inside, ...outside];
  },
];

function targetsFor({ packageName, nxMajor, options }: Setting): Record<string, TargetConfiguration> {
  return {
    ralph: {
      executor: `${packageName}:loop`,
      cache: false,
      // Nx 24 selects affected tasks by their inputs, and `default` leaves the plan out.
      // Earlier versions select whole projects, and early releases of 22 reject the second form.
      inputs: ['{projectRoot}/**/*', nxMajor < 23 ? '^default' : '^{projectRoot}/**/*'],
      parallelism: isOn(options.worktree),
      ...(isOn(options.ordered) && { dependsOn: ['^ralph'] }),
      metadata: {
        technologies: ['ralph'],
        description: "Works through the project's plan with a coding agent, and commits what passes verification.",
        help: { command: 'ralph run --help', example: { options: { maxPhases: 1 } } },
      },
    },
    'ralph-status': commandTarget('status', 'Shows how far the plan has come.'),
    'ralph-report': commandTarget('report', "Writes an HTML report of Ralph's work."),
  };
}

function commandTarget(command: string, description: string): TargetConfiguration {
  return {
    command: `ralph ${command}`,
    cache: false,
    metadata: { technologies: ['ralph'], description, help: { command: `ralph ${command} --help`, example: {} } },
  };
}

/** As the loop reads a boolean, so that the two never disagree on whether loops share a tree. */
function isOn(value: unknown): boolean {
  return /^(true|1|yes|on)$/i.test(String(value));
}

/**
 * The plans that no project answers for, by the file that shows each: the workspace's own PRD.md, and any that has a
 * progress file. A PRD.md without one, in some other folder, is more often a document.
 */
function outsidePlans(
  files: readonly string[],
  workspaceRoot: string,
  isProjectRoot: (folder: string) => boolean,
): [file: string, plan: string][] {
  const has = (path: string): boolean => existsSync(join(workspaceRoot, path));
  return files.flatMap((file): [string, string][] => {
    const named = PLAN_ENDINGS.map((ending) => file.replace(/\.progress\.json$/, ending));
    const plan = planHome(file) === undefined ? named.find(has) : file;
    // Its path goes into a shell command, in quotes that these signs would break on some system.
    if (plan === undefined || isAmongTests(posix.dirname(plan)) || /["$`%\\{}]/.test(plan)) return [];
    const home = planHome(plan) ?? posix.dirname(plan);
    const folders = home === '.' ? [] : home.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
    const isPlan = planHome(plan) === '.' || has(stateFilesOf(plan).progress);
    // A project at the root runs its own PRD.md, and holds every other file in name only.
    const isOwned = planHome(plan) === '.' ? isProjectRoot('.') : folders.some(isProjectRoot);
    return isPlan && !isOwned ? [[file, plan]] : [];
  });
}

/** Its root is a folder that never holds a file, so that none changes its project. `taken` are the names so far. */
function projectFor(plan: string, setting: Setting, taken: Set<string>): ProjectConfiguration {
  let name = planProjectName(plan);
  for (let copy = 2; taken.has(name); copy++) name = `${planProjectName(plan)}-${copy}`;
  taken.add(name);
  // Nx cannot hash `{projectRoot}` for a project without files, so every target names its inputs.
  const inputs = [`{workspaceRoot}/${plan}`];
  const targets = Object.entries(targetsFor(setting)).map(([key, { command, ...target }]) => {
    return [key, { ...target, inputs, ...(command && { command: `${command} --plan "${plan}"` }) }] as const;
  });
  return {
    name,
    root: posix.join(stateFilesOf(plan).folder, name),
    targets: Object.fromEntries(targets),
    metadata: { description: `The plan ${plan}.`, [PLAN_KEY]: plan },
  };
}
