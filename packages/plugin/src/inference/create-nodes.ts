import { posix } from 'node:path';
import type { CreateNodesResult, CreateNodesV2 } from '@nx/devkit';
import { PLAN_GLOB, planHome, projectRootTest } from 'nx-ralph/internal';
import type { Options } from 'nx-ralph/runtime';
import { readManifest } from '../manifest.js';
import { exclusionsFor, NOT_RALPH } from '../not-ralph.js';
import { installedPackage, packageNameIn } from '../package-name.js';
import { strayPlansWarning } from './stray-plans.js';
import { targetsFor } from './targets.js';

/** Defaults for every loop. The loop reads them from nx.json itself, so they are not copied into targets. */
export type PluginOptions = Options;

/** Gives each project with a plan its targets. No plan is opened, so a malformed one cannot break the graph. */
export const createNodes: CreateNodesV2<PluginOptions> = [
  PLAN_GLOB,
  (plans, options, { workspaceRoot }) => {
    const isProjectRoot = projectRootTest(workspaceRoot, readManifest);
    const warning = strayPlansWarning(plans, isProjectRoot);
    if (warning) console.warn(warning);

    const setting = {
      packageName: packageNameIn(workspaceRoot),
      nxMajor: parseInt(installedPackage(workspaceRoot, 'nx')?.version ?? ''),
      options: options ?? {},
    };
    return plans.flatMap((plan): [string, CreateNodesResult][] => {
      const root = planHome(plan);
      if (root === undefined || !isProjectRoot(root)) return [];
      const project = {
        namedInputs: { [NOT_RALPH]: exclusionsFor([posix.relative(root, plan)]) },
        targets: targetsFor(setting),
        metadata: { targetGroups: { Ralph: ['ralph', 'ralph-status', 'ralph-report'] } },
      };
      return [[plan, { projects: { [root]: project } }]];
    });
  },
];
