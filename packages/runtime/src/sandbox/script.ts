import { dirname } from 'node:path';
import type { Command, Env } from '../process/start.js';
import { shellWord } from '../text/words.js';
import { loopbackPorts } from './hosts.js';
import type { Rules, Tools } from './protocol.js';

/** The library's own list also has the private networks, where a host that the user names could not be reached. */
const NO_PROXY = 'localhost,127.0.0.1,::1';

/** The script prints the first once it runs, and waits for the second. So none of the command's output is missed. */
export const READY = 'ralph-sandbox-ready';
export const GO = '\n';

/** The shell script that runs first inside the sandbox, and then becomes the command. */
export function startScript(
  { file, args = [], shell }: Command,
  { hosts }: Rules,
  { env, links, tools: { socat } }: { env: Env; links: { path: string; target: string }[]; tools: Tools },
): string {
  const variables = Object.entries({ ...env, NO_PROXY, no_proxy: NO_PROXY });
  const words = shell ? ['/bin/sh', '-c', [file, ...args].join(' ')] : [file, ...args];
  return [
    // Their folder can be written from inside, so they are made from inside too.
    ...links.map(({ path, target }) => {
      const [from, to, folder] = [target, path, dirname(path)].map(shellWord);
      return `[ -e ${to} ] || { mkdir -p ${folder} && ln -s ${from} ${to}; } 2>/dev/null`;
    }),
    // Only Linux has a loopback of the sandbox's own.
    ...(socat ? [...loopbackPorts(hosts)].map(([port, host]) => relay(socat, host, port)) : []),
    ...variables.map(([name, value = '']) => `export ${name}=${shellWord(value)}`),
    // Java heeds neither variable.
    `export JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS -Duser.home='$HOME' -Djava.io.tmpdir=$TMPDIR"`,
    `printf ${READY} >&2; read -r _`,
    `exec ${words.map(shellWord).join(' ')}\n`,
  ].join('\n');
}

/**
 * Carries one port of the sandbox's loopback through the proxy to the same port of the machine's. So any client
 * reaches a database or a model there, while a test still reaches the server that it started itself.
 */
function relay(socat: string, host: string, port: number): string {
  const listed = `:${port.toString(16).toUpperCase().padStart(4, '0')} 00000000:0000 0A`;
  return `(
  proxy=\${HTTP_PROXY#http://}
  ${shellWord(socat)} TCP4-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr,backlog=128 \\
    "PROXY:127.0.0.1:${host}:${port},proxyport=\${proxy##*:},proxyauth=\${proxy%@*}" </dev/null &>/dev/null &
  while kill -0 $! 2>/dev/null && [[ $(</proc/net/tcp) != *'${listed}'* ]]; do sleep 0.005; done
)`;
}
