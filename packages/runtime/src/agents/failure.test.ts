import assert from 'node:assert/strict';
import { test } from 'uvu';
import { resetTimeIn } from './programs/codex.js';
import { classify, retryAfter, type ReportedFailure } from './failure.js';

const NOW = Date.UTC(2030, 0, 1);
const judge = (failure: ReportedFailure) => classify(failure, { name: 'agent', login: 'Log in.' }, NOW);

function waitFor(message: string) {
  const error = judge({ message, status: 429 });
  return error.reason === 'rate-limit' && error.resetsAt ? error.resetsAt.getTime() - NOW : undefined;
}

test('a status decides, whatever the message says', () => {
  const reasons = [401, 402, 403, 404, 429, 400, 500, 529].map(
    (status) => judge({ message: 'rate limit', status }).reason,
  );
  assert.deepEqual(reasons, ['login', 'billing', 'login', 'start', 'rate-limit', 'fault', 'fault', 'fault']);
});

test('without a status, the wording decides', () => {
  const expected = {
    'unexpected status 401 Unauthorized': 'login',
    'Not logged in · Please run /login': 'login',
    'API key not valid.': 'login',
    'You’ve hit your usage limit.': 'rate-limit',
    'Rate limit reached for this API key': 'rate-limit',
    'unexpected status 503: the authentication service is down': 'fault',
    'connect ECONNREFUSED 127.0.0.1:42901': 'fault',
  };
  for (const [message, reason] of Object.entries(expected)) assert.equal(judge({ message }).reason, reason, message);
});

test('an account without credit is told from a limit that resets, whatever the status', () => {
  const google = 'You exceeded your current quota, please check your plan and billing details.';
  const expected = [
    [400, 'Credit balance is too low', 'billing'],
    [400, 'You have reached your specified API usage limits.', 'billing'],
    [429, '{"error":{"message":"No more.","code":"insufficient_quota"}}', 'billing'],
    [429, google, 'billing'],
    [undefined, 'Quota exceeded. Check your plan and billing details.', 'billing'],
    [undefined, 'Your workspace is out of credits. Add credits to continue.', 'billing'],
    [429, `${google} Quota exceeded for metric: x/requests, limit: 0, model: m. Please retry in 9s.`, 'billing'],
    [429, `${google} Quota exceeded for metric: x/requests, limit: 5, model: m. Please retry in 9s.`, 'rate-limit'],
    [429, `${google} See https://ai.google.dev/gemini-api/docs/rate-limits.`, 'rate-limit'],
    [undefined, 'You’ve hit your usage limit. Upgrade to Plus, or try again later.', 'rate-limit'],
  ] as const;
  for (const [status, message, reason] of expected) assert.equal(judge({ status, message }).reason, reason, message);
});

test('a refused login carries the remedy of its agent', () => {
  assert.deepEqual(judge({ message: 'No.\n', status: 401 }), { reason: 'login', message: 'No.', remedy: 'Log in.' });
});

test("of a provider's JSON body only the message is shown", () => {
  const body = JSON.stringify({ error: { code: 400, message: 'Unknown field "x".' } });
  assert.equal(judge({ message: body }).message, 'Unknown field "x".');
  assert.equal(judge({ message: '{"code":400}' }).message, '{"code":400}');
});

test('a fault before the prompt was taken is a failure to start', () => {
  assert.equal(judge({ message: 'Unknown model', atStart: true }).reason, 'start');
  assert.equal(judge({ message: 'Too Many Requests', atStart: true }).reason, 'rate-limit');
});

test('a reset is read from the ways that programs word it', () => {
  assert.equal(waitFor('Suggested retry after 7200s.]\nPlease wait and try again later.'), 7_200_000);
  assert.equal(waitFor('Your quota will reset after 1h30m5s.'), 5_405_000);
  assert.equal(waitFor('Please try again in 2 hours and 5 minutes.'), 7_500_000);
  assert.equal(waitFor('Please try again in 1.5s.'), 1500);
  assert.equal(waitFor('Please retry in 250ms.'), 250);
  assert.equal(waitFor('Try again later.'), undefined);
});

test('Retry-After holds seconds or a date', () => {
  assert.equal(retryAfter('90', NOW)?.getTime(), NOW + 90_000);
  assert.equal(retryAfter('Tue, 01 Jan 2030 02:00:00 GMT', NOW)?.getTime(), NOW + 7_200_000);
  assert.equal(retryAfter('soon', NOW), undefined);
  assert.equal(retryAfter(undefined, NOW), undefined);
});

test("Codex's reset is a local time, today unless it names a day", () => {
  const now = new Date(2030, 0, 1, 8);
  assert.deepEqual(resetTimeIn('or try again at 1:35 PM.', now), new Date(2030, 0, 1, 13, 36));
  assert.deepEqual(resetTimeIn('Try again at Feb 2nd, 2030 12:08 AM.', now), new Date(2030, 1, 2, 0, 9));
  assert.equal(resetTimeIn('Try again later.', now), undefined);
});

test.run();
