/** What a program tells about a repository, without the wording that a later release may change. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { ParkedAttempt, Refusal, Report, Status } from 'nx-ralph/runtime';
import { folderWith } from '../../tools/fixtures/folder.js';
import type { Repository } from '../../tools/fixtures/repository.js';

export type Facts = Awaited<ReturnType<typeof factsOf>>;

/** A stored `facts.json`: what the release itself told. */
export interface Told {
  inPlace: Facts;
  inClone: Facts;
  /** By iteration. */
  log: Record<string, string[]>;
}

export function start(program: string, { root, env }: Repository, args: string[]) {
  const options = { cwd: root, env, extendEnv: false, all: true, reject: false, stdin: 'ignore' } as const;
  return execa(process.execPath, [program, ...args], options);
}

/** Returns standard output. */
export async function succeed(program: string, repo: Repository, args: string[]): Promise<string> {
  const { exitCode, stdout, all } = await start(program, repo, args);
  assert.equal(exitCode, 0, `ralph ${args.join(' ')}\n${all}`);
  return stdout;
}

export async function factsOf(program: string, repo: Repository) {
  const page = join(folderWith(), 'report.html');
  const [status, attempts] = await Promise.all([
    succeed(program, repo, ['status', '--json']),
    succeed(program, repo, ['attempts', '--json']),
    succeed(program, repo, ['report', `--output=${page}`]),
  ]);
  const [, data = ''] = /<script[^>]* id="report"[^>]*>(.*?)<\/script>/s.exec(readFileSync(page, 'utf8')) ?? [];
  const report = JSON.parse(data) as Report;
  return {
    status: (JSON.parse(status) as Status).loops.map(({ phases, pauseReason, ...loop }) => ({
      ...loop,
      isPaused: pauseReason !== null,
      phases: phases.map(({ title, ...phase }) => phase),
    })),
    attempts: (JSON.parse(attempts) as { attempts: ParkedAttempt[] }).attempts.map(({ what, ...attempt }) => attempt),
    warnings: report.warnings,
    report: report.plans.map(({ path, standing, phases, iterations, attempts, lastRun }) => ({
      path,
      standing,
      phases: phases.map(({ title, refusal, ...phase }) => ({ ...phase, wasRefused: refusal !== undefined })),
      iterations: iterations.map(({ title, refusals, ...iteration }) => ({
        ...iteration,
        refusals: refusals.map(whole),
      })),
      attempts: attempts.map(({ ref }) => ref),
      lastRun: lastRun && { outcome: lastRun.outcome, iterations: lastRun.iterations, costUsd: lastRun.costUsd },
    })),
  };
}

/** A review's findings may stand in the message or beside it. */
function whole({ rule, message, detail }: Refusal): Refusal {
  return { rule, message: detail ? `${message.replace(/\.$/, '')}: ${detail}` : message };
}

/** The marks that the agent and the check left in an iteration's transcript, such as `said-cart`, and its dollars. */
export async function marksIn(program: string, repo: Repository, iteration: string): Promise<string[]> {
  const text = await succeed(program, repo, ['log', iteration, '--no-follow']);
  return [...new Set(text.match(/\bsaid-[a-z-]+|\$\d+\.\d+/g))];
}

/** Fails where `actual` lacks something that `expected` has. Objects may gain keys, and a summary its formatting. */
export function assertHolds(actual: unknown, expected: unknown, path: string): void {
  if (typeof expected === 'string' && path.endsWith('.summary')) {
    const lost = wordsOf(expected).filter((word) => !wordsOf(String(actual)).includes(word));
    assert.deepEqual(lost, [], `${path} lost the words ${lost.join(', ')}`);
  } else if (typeof expected === 'object' && expected !== null) {
    assert.ok(typeof actual === 'object' && actual !== null, `${path} is missing`);
    if (Array.isArray(expected)) assertHolds((actual as unknown[]).length, expected.length, `${path}.length`);
    for (const [key, value] of Object.entries(expected)) assertHolds(Reflect.get(actual, key), value, `${path}.${key}`);
  } else {
    assert.equal(actual, expected, `${path} is ${JSON.stringify(actual)}, and was ${JSON.stringify(expected)}`);
  }
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\d]+/gu) ?? [];
}
