import { existsSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { annexOf } from '../git/worktree.js';
import type { Command } from '../process/start.js';
import { withoutLinks } from '../text/fences.js';
import { foldersUp, isInside } from '../text/files.js';
import { entriesOf } from '../text/folders.js';
import { holdsSecret } from '../text/secret-values.js';
import { agentIn, type AgentNeeds } from './agents.js';
import type { Policy } from './policy.js';
import type { Rules } from './protocol.js';

/** The policy as it applies to one command. */
export interface Confinement {
  /** The root of the working tree that it runs in. */
  tree: string;
  rules: Rules;
  /** These must exist before the command starts, or the sandbox could not open them. */
  folders: string[];
  /** The links in the agent's hidden folders, which are made again inside. */
  links: { path: string; target: string }[];
  /** The names of the command's variables that it does not get. */
  withheld: string[];
}

/** It follows the command's own tree and agent, so each lane and each role gets no more than it needs. */
export function confinementOf(policy: Policy, command: Command, sockets: readonly string[] = []): Confinement {
  const { purpose, cwd, env, lent = [] } = command;
  const reads = purpose === 'reading-agent';
  const name = reads || purpose === 'agent' ? agentIn(command) : undefined;
  const agent = policy.agents.get(name ?? '');
  const tree = treeOf(policy, cwd);
  const isCheckout = tree === policy.root;
  const isThrowaway = reads || purpose === 'experiment';
  const nx = purpose === 'check' || purpose === 'nx' ? policy.nxCaches : [];
  // One in the tree needs no mount of its own, which `nx reset` could not remove.
  const shared = [...(isCheckout ? [] : [annexOf(tree)]), ...nx, ...policy.caches].filter(
    (folder) => !isInside(tree, folder),
  );
  const caches = [...(isThrowaway ? [] : shared), ...(agent?.caches ?? []).map(withoutLinks)];
  const own = ownEntries(agent);
  const others = [...policy.agents.values()].filter((each) => each !== agent);
  const logins = others.flatMap(({ folders, files = [] }) => [...folders, ...files]);
  const passed = new Set([...policy.passed, ...(agent?.variables ?? [])]);
  // Within a granted folder too, a socket stays hidden until it is named itself.
  const isGranted = (socket: string): boolean => policy.writable.includes(withoutLinks(socket));

  return {
    tree,
    rules: {
      writable: [...(reads ? [] : [tree]), ...caches, ...(purpose === 'experiment' ? [] : policy.writable), ...own.writable, ...lent],
      // For a missing path, the sandbox would put a placeholder into the tree.
      readOnly: [
        ...(reads ? [tree] : []),
        ...[...policy.git, ...policy.ownCode, ...policy.kept.map((path) => join(policy.root, path))].filter(existsSync),
      ],
      hidden: [
        ...policy.credentials,
        ...logins.filter((path) => !policy.writable.includes(path)),
        ...own.folders,
        ...policy.hidden,
        ...sockets.filter((path) => !isGranted(path)),
      ].filter((path) => existsSync(path) || own.folders.includes(path)),
      visible: [tree, ...policy.git, ...own.visible.filter((path) => !policy.hidden.includes(path))],
      hosts: [...policy.hosts, ...(agent?.hosts ?? [])],
    },
    folders: [...caches, ...own.folders],
    links: own.links,
    withheld: Object.keys(env).filter((each) => holdsSecret(each, env[each] ?? '') && !passed.has(each)),
  };
}

/** Only the path counts. What runs in a tree can delete its `.git`, and the next repository above may be the user's home. */
function treeOf({ root, trees }: Policy, cwd: string): string {
  if (!isInside(trees, cwd)) return isInside(root, cwd) ? root : cwd;
  return foldersUp(cwd).find((folder) => resolve(folder, '../../..') === trees) ?? cwd;
}

/**
 * An agent's folder also holds the settings and hooks that its next start outside would run. So it gets an empty
 * folder in its place, in which those are shown read-only. Whatever it adds there goes when the call ends.
 */
function ownEntries(
  agent: AgentNeeds | undefined,
): Pick<Confinement, 'folders' | 'links'> & Pick<Rules, 'writable' | 'visible'> {
  const folders = (agent?.folders ?? []).map(withoutLinks);
  const entries = folders.flatMap((folder) =>
    entriesOf(folder)
      .filter(({ name }) => !agent?.state.test(name))
      .map((entry) => ({ path: join(folder, entry.name), isLink: entry.isSymbolicLink() })),
  );
  return {
    folders,
    writable: (agent?.logins ?? []).map(withoutLinks),
    visible: entries.flatMap(({ path, isLink }) => (isLink ? [] : path)),
    links: entries.flatMap(({ path, isLink }) => (isLink ? { path, target: readlinkSync(path) } : [])),
  };
}
