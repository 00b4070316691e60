import { existsSync } from 'node:fs';
import type { Env } from '../process/start.js';
import { isInside, relativePath } from '../text/files.js';
import { holdsSecret } from '../text/secret-values.js';
import { listSome } from '../text/words.js';
import { agentIn, privateTo } from './agents.js';
import { inHome } from './homes.js';
import type { Policy } from './policy.js';

/** The policy for a dry run. */
export function describePolicy(policy: Policy, agents: readonly string[], env: Env): string {
  const { home } = policy;
  const short = (path: string): string => (isInside(home, path) ? `~/${relativePath(home, path)}` : path);
  const list = (items: readonly string[]): string =>
    [...new Set(items.map((each) => (each.startsWith('/') ? short(each) : each)))].join(', ') || 'none';
  const logins = [...policy.agents.values()].flatMap((needs) => privateTo(needs, env));
  const present = [...policy.credentials, ...logins].filter(existsSync);
  const secrets = Object.keys(env).filter((name) => holdsSecret(name, env[name] ?? ''));
  const withheld = secrets.filter((name) => !policy.passed.includes(name));
  const ofAgents = [...policy.agents]
    .filter(([name]) => agents.some((file) => agentIn({ file, shell: true }) === name))
    .flatMap(([name, needs]) => [
      `  For ${name} alone:`,
      `    Writable: ${list([...needs.logins, ...(needs.caches ?? [])].map((each) => inHome(env, each)).filter(existsSync))}`,
      `    Reachable: ${list(needs.hosts)}`,
      `    Variables: ${list(withheld.filter((each) => needs.variables.includes(each)))}`,
    ]);
  return [
    'Sandbox:',
    `  Writable: ${list(['the tree that a process runs in', 'a private home and temporary folder', ...policy.packages.shared, ...policy.writable])}`,
    `  Writable for checks and git hooks alone: ${list(policy.nxCaches)}`,
    '  Read-only: all else. Experiments write nothing of yours, and reading roles not even the tree',
    `  Unreadable: ${list(["this machine's sockets", ...policy.hidden])}, and the usual homes of credentials, such as ~/.ssh (here: ${list(present)})`,
    `  Reachable: ${list(policy.hosts)}`,
    `  Variables withheld: ${list(withheld)}`,
    ...ofAgents,
  ].join('\n');
}

/** What an agent is told. `denied` lists what processes have tried so far. */
export function briefing({ hosts, writable }: Policy, denied: readonly string[]): string {
  return [
    [
      'You and the checks run in a sandbox.',
      `Beyond the working tree, you can write only to ${listSome(['$TMPDIR', '$HOME', ...writable])}.`,
      'What you write to $TMPDIR or $HOME is thrown away when your call ends, and no check sees it.',
      "Credentials are hidden, and so are this machine's daemons, such as Docker.",
      `The network reaches ${listSome(['servers that you start on localhost', ...hosts], 20)}.`,
      'What the sandbox denies stays denied, so do not retry it or look for a way around it.',
      'If the work cannot be done without it, say what you need: only the user can allow it.',
    ].join(' '),
    ...(denied.length > 0 ? [`Denied so far:\n${denied.map((what) => `- ${what}`).join('\n')}`] : []),
  ].join('\n\n');
}
