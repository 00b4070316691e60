import { posix } from 'node:path';
import type { CreateNodesResult, CreateNodesV2 } from '@nx/devkit';
import { installedPackage, packageNameIn, planHome, projectRootTest } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';
import { readManifest } from '../manifest.js';
import { exclusionsFor, NOT_RALPH } from '../not-ralph.js';
import { outsidePlans, projectFor } from './outside-plans.js';
import { targetsFor } from './targets.js';

/** Defaults for every loop. The loop reads them from nx.json itself, so they are not copied into targets. */
export type PluginOptions = Options;

/** Gives each project with a plan its targets, and each plan outside them a project. No plan is opened, so a malformed one cannot break the graph. */
export const createNodes: CreateNodesV2<PluginOptions> = [
  // A plan of another name is known by the file that holds its progress.
  '**/{[Pp][Rr][Dd].[Mm][Dd],[Pp][Rr][Dd].[Jj][Ss][Oo][Nn],*.progress.json}',
  (files, options, { workspaceRoot }) => {
    const isProjectRoot = projectRootTest(workspaceRoot, readManifest);
    const setting = {
      packageName: packageNameIn(workspaceRoot),
      nxMajor: parseInt(installedPackage(workspaceRoot, 'nx')?.version ?? ''),
      options: options ?? {},
    };
    const names = new Set<string>();
    const outside = outsidePlans(files, workspaceRoot, isProjectRoot).map(
      ([file, plan]): [string, CreateNodesResult] => {
        const project = projectFor(plan, setting, names);
        return [file, { projects: { [project.root]: project } }];
      },
    );
    const inside = files.flatMap((plan): [string, CreateNodesResult][] => {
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
