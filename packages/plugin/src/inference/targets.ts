import type { TargetConfiguration } from '@nx/devkit';
import type { Options } from 'nx-ralph/runtime';

export interface Setting {
  packageName: string;
  /** NaN where Nx is not installed in the workspace's node_modules. */
  nxMajor: number;
  options: Options;
}

/** The targets of a project that has a plan. */
export function targetsFor({ packageName, nxMajor, options }: Setting): Record<string, TargetConfiguration> {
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
