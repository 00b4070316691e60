import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { annexOf } from '../git/repo.js';
import type { Command, Env } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';
import { entriesOf, foldersUp, isInside } from '../text/files.js';
import { holdsSecret } from '../text/secret-values.js';
import { agentIn, privateTo, type AgentNeeds } from './agents.js';
import { inHome } from './homes.js';
import type { StandIn } from './packages.js';
import type { Policy } from './policy.js';
import type { Rules } from './protocol.js';

/** The policy as it applies to one command. */
export interface Confinement {
  /** The root of the tree that it runs in. */
  tree: string;
  rules: Rules;
  agent?: AgentNeeds;
  /** These must exist before the command starts, or the sandbox could not open them. */
  folders: string[];
  /** Where its tools keep their caches. */
  env: Env;
  /** What those that are Ralph's own take from the user's. */
  links: { path: string; target: string }[];
  /** The names of the command's variables that it does not get. */
  withheld: string[];
}

/**
 * It follows the command's purpose, tree and agent, so each lane and each role gets no more than it needs.
 * `scratch` is a folder that lasts as long as the run.
 */
export function confinementOf(policy: Policy, command: Command, scratch: string, sockets: string[] = []): Confinement {
  const { purpose, cwd, env, lent = [] } = command;
  const [reads, experiments] = [purpose === 'reading-agent', purpose === 'experiment'];
  const agent = policy.agents.get((reads || purpose === 'agent' ? agentIn(command) : undefined) ?? '');
  const tree = treeOf(policy, cwd);
  const isOwn = isInside(policy.trees, tree);
  // An experiment may delete all that it can write, so nothing there is the user's, or is believed later.
  const mayShare = !reads && !experiments;
  const beside = isOwn ? tree : join(scratch, 'tree');
  const [kept, spare] = [`${beside}.caches`, `${beside}.spare`];
  const own = (variable: string, mustWrite = true): string => join(mustWrite && !mayShare ? spare : kept, variable);

  // A hook may start Nx, which fails where it cannot write its database.
  const mayCache = ['check', 'nx', 'commit'].includes(purpose);
  const shared = [
    kept,
    ...(isOwn ? [annexOf(tree)] : []),
    ...(mayCache ? policy.nxCaches : []),
    ...policy.packages.shared,
  ];
  const ofAgent = (names: string[] = []): string[] => names.map((name) => withoutLinks(inHome(policy.env, name)));
  // One in the tree needs no mount of its own, which `nx reset` could not remove.
  const caches = [...(mayShare ? shared : [spare]), ...ofAgent(agent?.caches)].filter((path) => !isInside(tree, path));
  const sessions = ofAgent(agent?.folders).flatMap((folder) =>
    entriesOf(folder).flatMap(({ name }) => (agent?.state.test(name) ? join(folder, name) : [])),
  );
  const others = [...policy.agents.values()].flatMap((each) => (each === agent ? [] : privateTo(each, policy.env)));
  // In the checkout, git does not work without them.
  const keys = isOwn ? policy.git.map((folder) => join(folder, 'git-crypt')) : [];
  const passed = new Set([...policy.passed, ...(agent?.variables ?? [])]);
  // Within a granted folder too, a socket stays hidden until it is named itself.
  const isGranted = (path: string): boolean => policy.writable.includes(withoutLinks(path));
  const granted = experiments ? [] : policy.writable;
  const standIns = [policy.packages.gradle, ...(purpose === 'agent' ? policy.packages.forAgents : [])];
  const folderOf = ({ variable }: StandIn): string => own(variable);
  const unpacked = standIns.flatMap((each) => each.unpacked?.().map((name) => join(each.original, name)) ?? []);

  return {
    tree,
    rules: {
      writable: [...(reads ? [] : [tree]), ...caches, ...granted, ...ofAgent(agent?.logins), ...lent],
      // For a missing path, the sandbox would put a placeholder into the tree.
      readOnly: [...(reads ? [tree] : []), ...[...policy.git, ...policy.kept, ...unpacked].filter(existsSync)],
      hidden: [
        ...[...policy.credentials, ...policy.hidden, ...sessions, ...keys],
        ...[...others, ...sockets].filter((path) => !isGranted(path)),
      ].filter(existsSync),
      visible: [tree, ...policy.git],
      hosts: [...policy.hosts, ...(agent?.hosts ?? [])],
    },
    agent,
    folders: caches,
    env: {
      ...policy.packages.variables(own, mayShare),
      ...Object.fromEntries(standIns.map((each) => [each.variable, folderOf(each)])),
      ...((policy.proxiesFetch || purpose === 'install') && { NODE_USE_ENV_PROXY: '1' }),
      ...(experiments && { NX_CACHE_DIRECTORY: own('nx-cache'), NX_WORKSPACE_DATA_DIRECTORY: own('nx-data') }),
    },
    links: standIns
      .flatMap((each) =>
        each.parts.map((name) => ({ path: join(folderOf(each), name), target: join(each.original, name) })),
      )
      .filter(({ target }) => existsSync(target)),
    withheld: Object.keys(env).filter((each) => holdsSecret(each, env[each] ?? '') && !passed.has(each)),
  };
}

/** Only the path counts. What runs in a tree can delete its `.git`, and the next repository above may be the user's home. */
function treeOf({ root, trees }: Policy, cwd: string): string {
  if (!isInside(trees, cwd)) return isInside(root, cwd) ? root : cwd;
  return foldersUp(cwd).find((folder) => resolve(folder, '../../..') === trees) ?? cwd;
}
