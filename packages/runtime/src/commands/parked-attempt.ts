/** Unaccepted work under an attempt ref, as `ralph attempts` and the report list it. */
export interface ParkedAttempt {
  /** The start of its commit's hash. */
  id: string;
  ref: string;
  /** From the repository's root, or `prompt`. */
  plan: string;
  iteration: number;
  /** Such as `attempt on phase 3 - Title`. */
  what: string;
  parkedAt: string;
  /** It holds something that looks like a secret, and is never pushed. */
  secret: boolean;
}
