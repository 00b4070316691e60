import { UsageError } from '../errors.js';

const LABEL = '[a-z\\d_]([a-z\\d_-]*[a-z\\d])?';
const HOST = new RegExp(`^(localhost|\\[[\\da-f:]+\\]|(\\*\\.)?${LABEL}(\\.${LABEL})+)(:(?<port>[1-9]\\d{0,4}))?$`);
const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])(?::(\d+))?$/;

/** A value of `--sandbox-host`, as the sandbox takes it. */
export function hostNamed(typed: string): string {
  const host = typed.trim().toLowerCase();
  const match = HOST.exec(host);
  if (!match || Number(match.groups?.port ?? 0) > 65535) {
    const meant = hostsOf([host])[0];
    throw new UsageError(
      `--sandbox-host cannot be "${typed}".`,
      meant
        ? `Give the host alone: ${meant}.`
        : 'Give one full name or address, such as example.com, example.com:8443 or *.example.com. Repeat the option for more.',
    );
  }
  if (LOOPBACK.test(host) && match.groups?.port === undefined) {
    throw new UsageError(`--sandbox-host needs a port for ${host}.`, `Give ${host}:PORT, once for each port.`);
  }
  return host;
}

/** The hosts of those values that are web addresses, each with its port. */
export function hostsOf(urls: readonly unknown[]): string[] {
  return urls.flatMap((text) => {
    const url = typeof text === 'string' && /^https?:\/\//i.test(text) && URL.canParse(text) && new URL(text);
    const host = url && `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
    return host && HOST.test(host) && !host.startsWith('*') ? host : [];
  });
}

/** The web addresses that follow a key of this pattern, in JSON, YAML, TOML or an ini file. Comments don't count. */
export function urlsAfter(key: string, text: string): string[] {
  const pattern = new RegExp(`(?:${key})["']?[ \\t]*[:= ][ \\t]*["']?(https?://[^\\s"',]+)`, 'gi');
  return [...text.replace(/^\s*(#|;|\/\/ ).*/gm, '').matchAll(pattern)].flatMap((match) => match.at(-1) ?? []);
}

/** Those of the hosts that are ports of this machine, one for each port. */
export function loopbackPorts(hosts: readonly string[]): Map<number, string> {
  return new Map(
    hosts.flatMap((host) => {
      const [, name = '', port] = LOOPBACK.exec(host) ?? [];
      return port === undefined ? [] : [[Number(port), name] as const];
    }),
  );
}
