import { millisecondsIn, oneLine } from '../text/words.js';
import type { AgentError } from './agent.js';

/** A failure as the program itself reports it. Never made from what the model or a tool said. */
export interface ReportedFailure {
  message: string;
  /** The HTTP status, where the program gives one. Without it, the message's wording decides. */
  status?: number | null;
  resetsAt?: Date;
  /** It came before the prompt was taken, so it will come again. */
  atStart?: boolean;
}

export interface AgentIdentity {
  name: string;
  /** The remedy when its login is refused. */
  login: string;
  /** For a program that passes a failure off as its final message: whether this is one. */
  isFailure?(message: string): boolean;
}

const WORDINGS: [status: number, wording: RegExp][] = [
  [429, /rate.?limit|usage limit|too many requests|resource.?exhausted|exceeded your current quota/i],
  [401, /unauthori[sz]ed|unauthenticated|authenticat(e|ion)\b|api.?key|not logged in|\b(log|sign) ?in again/i],
];

/** Vendors send these as 400, 402, 403 or 429, and no wait cures them. */
const NO_CREDIT = [
  /billing.error|credit balance is too low|insufficient.(quota|credit|balance|funds)|out of credits|credits (are )?(exhausted|depleted)/i,
  /spend(ing)? cap|billing.hard.limit|reached your specified .*usage limits|to use codex with your chatgpt plan/i,
  // Google's quota for a model that the plan does not include.
  /quota exceeded for metric\S* \S+ limit: 0\b/i,
];
/** So do these, unless a reset is known: Google words its limits per minute and per day the same way. */
const MAY_BE_NO_CREDIT = /check your plan and billing details|out of extra usage/i;
const PASSING_LIMIT = /rate.limits|resource.?exhausted|per.?(minute|day)/i;

/** As in "retry after 7200s", "will reset in 1h30m" and "try again in 2 hours 5 minutes". */
const DELAY = /(?:(?:retry|again|resets?) (?:after|in)|wait) ((?:\d+(?:\.\d+)? ?[a-z]+[, ]*(?:and )?)+)/i;

export function classify(failure: ReportedFailure, { name, login }: AgentIdentity, now = Date.now()): AgentError {
  const message = oneLine(withoutEnvelope(failure.message), 500);
  const delay = millisecondsIn(DELAY.exec(failure.message)?.[1] ?? '');
  const resetsAt = failure.resetsAt ?? (delay > 0 ? new Date(now + delay) : undefined);
  switch (statusOf(failure, resetsAt)) {
    case 401:
    case 403:
      return { reason: 'login', message, remedy: login };
    case 402:
      return {
        reason: 'billing',
        message,
        remedy: `Add credit to the account that ${name} uses, or name a --fallback-agent.`,
      };
    case 404:
      return { reason: 'start', message, remedy: `Check --model, and the provider that ${name} is set to use.` };
    case 429:
      return { reason: 'rate-limit', message, resetsAt };
    default:
      if (!failure.atStart) return { reason: 'fault', message };
      return { reason: 'start', message, remedy: `Check --model, and the settings of ${name}.` };
  }
}

/** The time that a Retry-After header names, in seconds or as a date. */
export function retryAfter(header: string | undefined, now = Date.now()): Date | undefined {
  const time = /^[\d.]+$/.test(header ?? '') ? now + Number(header) * 1000 : Date.parse(header ?? '');
  return Number.isNaN(time) ? undefined : new Date(time);
}

/** Some programs hand on the provider's whole JSON body, of which a reader needs only the message. */
function withoutEnvelope(message: string): string {
  const inner = /^\s*\{.*?"message": ?"((?:[^"\\]|\\.)+)"/s.exec(message)?.[1];
  return inner?.replace(/\\n/g, ' ').replace(/\\(["\\/])/g, '$1') ?? message;
}

function statusOf({ status, message }: ReportedFailure, resetsAt: Date | undefined): number | undefined {
  if (NO_CREDIT.some((wording) => wording.test(message))) return 402;
  if (MAY_BE_NO_CREDIT.test(message)) return resetsAt || PASSING_LIMIT.test(message) ? 429 : 402;
  const stated = /\b(?:status|HTTP|Error code)\W{1,3}([45]\d\d)\b/.exec(message)?.[1];
  return status ?? (stated ? Number(stated) : WORDINGS.find(([, wording]) => wording.test(message))?.[0]);
}
