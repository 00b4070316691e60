import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { generateFiles, logger, readJson, readNxJson, type Tree } from '@nx/devkit';
import { parseDocument } from 'yaml';
import { packageNameIn } from 'nx-ralph/internal';
import { agentSteps } from './agents.js';
import type { CiOptions } from './ci.generated.js';
import schema from './ci.schema.json' with { type: 'json' };
import { managerSteps } from './package-managers.js';
import { pluginEntry } from '../edit-json.js';

const FOLDER = '.github/workflows';
const WORKFLOW = `${FOLDER}/ralph.yml`;
const DEFAULTS = schema.properties;

export default function ci(tree: Tree, options: CiOptions): () => void {
  check(tree, options);
  const { schedule = DEFAULTS.schedule.default, label } = options;
  const pullRequest = options.pullRequest === true || label !== undefined;
  const packageName = packageNameIn(tree.root);
  const nxJson = readNxJson(tree) ?? {};
  const configured = pluginEntry(tree, packageName).options ?? {};
  const agent = agentSteps(options, configured);
  const sandbox = options.sandbox ?? configured.sandbox ?? true;
  const versionFile = ['.nvmrc', '.node-version'].find((file) => tree.exists(file));

  const before = tree.read(WORKFLOW, 'utf-8')?.replaceAll('\r\n', '\n');
  generateFiles(tree, fileURLToPath(new URL('files', import.meta.url)), FOLDER, {
    packageName,
    agent,
    manager: managerSteps(tree),
    node: versionFile ? `node-version-file: ${versionFile}` : 'node-version: 22',
    base: (nxJson.defaultBase ?? 'main').replace(/^origin\//, ''),
    schedule: schedule === 'off' ? undefined : schedule,
    onPush: options.onPush ?? false,
    pullRequest,
    label,
    checks: workflowsOnPullRequests(tree),
    sandbox,
    sandboxFlags: sandboxFlags(sandbox, options.secret),
    maxPhases: options.maxPhases ?? DEFAULTS.maxPhases.default,
    maxParallel: options.maxParallel ?? DEFAULTS.maxParallel.default,
    quote: (text: string) => JSON.stringify(text),
  });
  if (before !== undefined && before !== tree.read(WORKFLOW, 'utf-8') && !options.force) {
    throw new Error(`${WORKFLOW} exists, and differs from what these options give. Pass --force to replace it.`);
  }

  for (const warning of warningsAbout(tree, packageName)) logger.warn(warning);
  const steps = [
    agent.secret && `Add the repository secret ${agent.secret}.`,
    pullRequest && 'Under Settings, Actions, General, allow GitHub Actions to create pull requests.',
    pullRequest &&
      "Add the secret RALPH_PUSH_TOKEN if your own workflows should check Ralph's pushes: the default token starts none.",
    label && `Create the label "${label}", and add it to an issue to start a plan.`,
    `Commit and push ${WORKFLOW}, then start it with "gh workflow run ralph.yml".`,
    schedule !== 'off' && `It also starts by itself, at "${schedule}" UTC, and pays the agent for every open plan.`,
  ];
  return () => logger.info(['\nNext:', ...steps.filter(Boolean)].join('\n  '));
}

/** For `ralph run`, with a space at its end. The sandbox withholds a secret that it does not know as the agent's own. */
function sandboxFlags(isOn: boolean, secret: string | undefined): string {
  if (!isOn) return '--no-sandbox ';
  return secret === undefined ? '--sandbox ' : `--sandbox --sandbox-env=${secret} `;
}

const CRON = /^[\w*/,-]+( [\w*/,-]+){4}$/;
const LABEL = /^[\p{L}\p{N}][\p{L}\p{N} .:/_-]{0,49}$/u;
/** GitHub keeps its prefix for itself, and the token that pushes is no key for an agent. */
const SECRET = /^(?!GITHUB_|RALPH_PUSH_TOKEN$|AGENT_COMMAND$)[A-Z_][A-Z\d_]*$/i;

function check(tree: Tree, { schedule, secret, agent, agentCommand, label, pullRequest }: CiOptions): void {
  if (!tree.exists('package.json'))
    throw new Error('The workflow installs Ralph from package.json, and this workspace has none.');
  if (schedule !== undefined && schedule !== 'off' && !CRON.test(schedule))
    throw new Error(`--schedule is "${schedule}". Give five cron fields, such as "0 3 * * 1-5", or off.`);
  if (secret !== undefined && !SECRET.test(secret))
    throw new Error(`--secret is "${secret}". Give the name of a secret for the agent alone, such as MODEL_API_KEY.`);
  if (label !== undefined && !LABEL.test(label))
    throw new Error(`--label is "${label}". Give at most 50 letters, digits, spaces and the signs . : / - _`);
  if (secret?.toUpperCase() === 'GH_TOKEN' && (pullRequest || label !== undefined))
    throw new Error('With pull requests, no agent gets GH_TOKEN. Give --secret another name.');
  if (agent !== undefined && agentCommand !== undefined) throw new Error('Give --agent or --agent-command, not both.');
  if (agentCommand?.trim() === '' || agentCommand?.includes('${{'))
    throw new Error('--agent-command must be a command, without "${{", which GitHub would evaluate.');
}

function warningsAbout(tree: Tree, packageName: string): string[] {
  const { dependencies, devDependencies } = readJson<Record<string, Record<string, string>>>(tree, 'package.json');
  const source = { ...dependencies, ...devDependencies }[packageName] ?? '';
  return [
    /^(file:|link:|\.{0,2}\/)/.test(source) &&
      `${packageName} is installed from ${source}. A runner has that only if it is committed; a git URL works, under npm 12 with allow-git=root in .npmrc.`,
    !existsSync(join(tree.root, '.git')) &&
      "This workspace is not a repository's root. GitHub reads workflows there, and this one expects the workspace there too.",
  ].filter((warning) => warning !== false);
}

/** The names of the other workflows that check pull requests. `workflow_run` must name those that it waits for. */
function workflowsOnPullRequests(tree: Tree): string[] {
  const paths = tree.children(FOLDER).map((name) => `${FOLDER}/${name}`);
  return paths
    .filter((path) => path !== WORKFLOW && /\.ya?ml$/.test(path))
    .sort()
    .flatMap((path) => {
      const document = parseDocument(tree.read(path, 'utf-8') ?? '');
      const { name = path, on } = (document.errors.length === 0 && document.toJS()) || {};
      const events = typeof on === 'object' && !Array.isArray(on) ? Object.keys(on ?? {}) : [on].flat();
      // The names are read as patterns.
      return events.includes('pull_request') ? String(name).replace(/[*?+![\]\\]/g, '\\$&') : [];
    });
}
