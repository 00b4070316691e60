import { createHash } from 'node:crypto';

/** Stands in a text where a secret was. */
export const MASK = '[redacted]';

/** Identifies a name however it is shown: cut short, or as the stand-in that `standInFor` gives. */
export function fingerprint(name: string): string {
  const carried = name.includes(MASK) ? / #([0-9a-f]{12})$/.exec(name)?.[1] : undefined;
  return carried ?? createHash('sha256').update(name).digest('hex').slice(0, 12);
}

/** What is shown in place of a name that holds a secret. It has the name's fingerprint. */
export function standInFor(name: string, redacted: string): string {
  return redacted === name ? name : `${redacted} #${fingerprint(name)}`;
}
