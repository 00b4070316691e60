import { mkdtempSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { CheckResult } from '../../events.js';
import { amending } from '../../process/start.js';
import { entriesOf, readText, relativePath } from '../../text/files.js';
import { plain } from '../../text/words.js';
import { withScratch } from '../nx/workspace.js';
import type { CheckLimits } from '../shell.js';
import type { Probed, ProbeRequest } from '../verifier.js';
import { cargo } from './cargo.js';
import { kindOfTest } from './failure.js';
import { go } from './go.js';
import { jasmine } from './jasmine.js';
import { jest } from './jest.js';
import { junit } from './junit.js';
import { mocha } from './mocha.js';
import { node } from './node.js';
import { playwright } from './playwright.js';
import { ACTIVE_MUTANT, CLAIMED, preloadOf } from './preload.js';
import { pytest } from './pytest.js';
import type { Runner, TestResult, TestRun } from './runner.js';
import { vitest } from './vitest.js';

const RUNNERS: readonly Runner[] = [node, vitest, jest, mocha, jasmine, playwright, pytest, cargo, go, junit];

/** Names the folder in which instrumented code says what it has reached, as `{ task, reached }`. */
export const REPORTS = 'TEST_REPORTS_FOLDER';

interface Entry extends Partial<Pick<TestRun, 'isolated' | 'isWarm'>> {
  task: string;
  exit?: string;
  test?: TestResult;
  reached?: TestRun['reached'][number];
}

/** Runs checks so that their runners report each test, and adds those reports to the results. */
export function withReports(
  { survey, only, mustBeApart, related, mutant, batches = [], testsOnly }: ProbeRequest,
  limits: CheckLimits,
  run: (limits: CheckLimits) => Promise<CheckResult[]>,
): Promise<Probed[]> {
  return withScratch(limits.root, async (scratch) => {
    const [root, folder] = [realpathSync(limits.root), mkdtempSync(join(scratch, 'tests-'))];
    const preload = join(folder, 'preload.cjs');
    const absolute = (files: readonly string[]): string[] => files.map((file) => join(root, file));
    const sharedFiles = only && !mustBeApart ? absolute(only) : undefined;
    const setup = { folder, env: limits.env, files: sharedFiles };
    const job = {
      ...{ files: only && absolute(only), sharedFiles, related: related && absolute(related), testsOnly },
      cache: testsOnly ? join(root, 'node_modules', '.cache', 'mutants') : undefined,
      batches: batches.map((batch) => ({ ...batch, file: join(root, batch.file) })),
    };
    writeFileSync(preload, preloadOf(RUNNERS, job));
    const env = {
      ...limits.env,
      ...Object.fromEntries(RUNNERS.flatMap((runner) => Object.entries(runner.variables?.(setup) ?? {}))),
      NODE_OPTIONS: `${limits.env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(preload)}`,
      // A daemon would outlive the preload.
      NX_DAEMON: 'false',
      ...{ [CLAIMED]: undefined, [REPORTS]: folder, [ACTIVE_MUTANT]: mutant },
    };
    const launcher = amending(limits.launcher, ({ lent = [] }) => ({ lent: [...lent, folder] }));
    // By the clock that dates the reports.
    const since = statSync(preload).mtimeMs;
    const results = await run({ ...limits, env, launcher, keepsOutput: true });

    const local = (file: string): string => (isAbsolute(file) ? relativePath(root, file) : file);
    const entries = entriesIn(folder);
    return results.map((result) => {
      const { name, project, output = '' } = result;
      const own = entries.filter(({ task }) => project === undefined || task === name);
      const task = project === undefined ? {} : { project, target: name.slice(project.length + 1) };
      const roots = [join(root, survey.graph?.get(project ?? '')?.root ?? ''), root];
      const remains = { folder, task, output, roots, since };
      const others = RUNNERS.flatMap((runner) => runner.read?.(remains) ?? []);
      const canChoose =
        own.some(({ isolated }) => isolated === false) || RUNNERS.some((runner) => runner.hasChosen?.(remains));
      const tests = [...own.flatMap(({ test }) => test ?? []), ...others].map((given) => {
        const error = given.error && plain(given.error).replaceAll(join(root, '/'), '');
        const test = { ...given, file: local(given.file), error };
        return test.status === 'failed' ? { ...test, kind: kindOfTest(test) } : test;
      });
      const claims = [...own.flatMap(({ isolated }) => isolated ?? []), ...others.map(() => false)];
      return {
        ...result,
        tests,
        isolated: claims.length > 0 && claims.every(Boolean),
        hasChosen: claims.includes(true) || (sharedFiles !== undefined && canChoose),
        exits: own.flatMap(({ exit }) => exit?.replaceAll('\\', '/') ?? []),
        isWarm: own.some(({ isWarm }) => isWarm),
        reached: own.flatMap(({ reached }) => (reached ? { ...reached, file: local(reached.file) } : [])),
      };
    });
  });
}

function entriesIn(folder: string): Entry[] {
  const files = entriesOf(folder).filter((entry) => entry.isFile() && entry.name.endsWith('.jsonl'));
  const lines = files.flatMap(({ name }) => readText(join(folder, name)).split('\n'));
  return lines.flatMap((line) => {
    try {
      return JSON.parse(line) as Entry;
    } catch {
      // A process that was ended leaves half a line.
      return [];
    }
  });
}
