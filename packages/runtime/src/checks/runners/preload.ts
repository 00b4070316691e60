import type { Batch, Kit, Runner } from './runner.js';

/** Set below a runner: to its test file, where it has just one. */
export const CLAIMED = 'REPORTING_TEST_FILE';
/** The id of the mutant that is switched on, or the path of a file that holds it. */
export const ACTIVE_MUTANT = 'ACTIVE_MUTANT';

type Fs = typeof import('node:fs');
type Job = Pick<Kit, 'files' | 'sharedFiles' | 'related' | 'testsOnly' | 'cache'> & { batches: Batch[] };

/** A script for `node --require`. It writes what the runners report into its own folder, a file for each process. */
export function preloadOf(runners: readonly Runner[], job: Job): string {
  const preloads = runners.flatMap(({ preload }) => preload?.toString() ?? []);
  // A compiler that keeps names wraps each function in a call of `__name`.
  return `const __name = (value) => value;
(${start.toString()})(require, __dirname, ${JSON.stringify({ job, claimed: CLAIMED, active: ACTIVE_MUTANT })}, [${preloads.join()}]);\n`;
}

function start(
  load: NodeJS.Require,
  folder: string,
  { job, claimed, active }: { job: Job; claimed: string; active: string },
  preloads: ((kit: Kit) => void)[],
): void {
  const { env } = process;
  const { isMainThread, Worker } = load('node:worker_threads') as typeof import('node:worker_threads');
  if (env[claimed] !== undefined || !isMainThread) return;
  // Taken now, before a test can replace them.
  const { appendFileSync, existsSync, mkdirSync, realpathSync, writeFileSync } = load('node:fs') as Fs;
  const { inspect } = load('node:util') as typeof import('node:util');
  const own = `${folder}/${process.pid}-${Math.random().toString(36).slice(2)}`;
  const task = `${env.NX_TASK_TARGET_PROJECT}:${env.NX_TASK_TARGET_TARGET}`;
  const write = (entry: object): void => appendFileSync(`${own}.jsonl`, `${JSON.stringify({ task, ...entry })}\n`);
  const shown = (value: unknown): string => (typeof value === 'string' ? value : inspect(value));

  const patches: [RegExp, (exports: never) => unknown][] = [];
  const { prototype } = load('node:module') as { prototype: { load(this: NodeJS.Module, path: string): void } };
  const { load: loadModule } = prototype;
  prototype.load = function (path) {
    loadModule.call(this, path);
    for (const [pattern, patch] of patches)
      if (pattern.test(path.replaceAll('\\', '/'))) this.exports = patch(this.exports as never) ?? this.exports;
  };

  let mutant = env[active];
  const killed = new Set<string | undefined>();
  const runBatches: ReturnType<Kit['stayWarm']> = async (run) => {
    if (job.batches.length === 0) return;
    // A thread of its own, since a mutant may never give this one back.
    const timer = `let timer; require('node:worker_threads').parentPort.on('message', (ms) => {
      clearTimeout(timer); timer = setTimeout(() => process.kill(process.pid, 'SIGKILL'), ms); });`;
    const watchdog = new Worker(timer, { eval: true });
    const began = Date.now();
    let [round, runs] = [0, 0];
    for (const batch of job.batches) {
      if (batch.round > round) {
        round = batch.round;
        const due = job.batches.flatMap((each) => (each.round === round ? each.ids : [])).length;
        if (runs > 0 && Date.now() + ((Date.now() - began) / runs) * due > batch.endBy) break;
      }
      const ids = batch.ids.filter((id) => !killed.has(id));
      // The last is the control.
      if (ids.length < 2) continue;
      runs += ids.length;
      await run({ ...batch, ids }, (id = '') => {
        writeFileSync(`${own}.mutant`, (mutant = id));
        watchdog.postMessage(batch.limitMs);
      });
    }
    await watchdog.terminate();
  };

  let modules = 0;
  const program = process.argv[1] ?? '';
  const kit: Kit = {
    main: (existsSync(program) ? realpathSync(program) : program).replaceAll('\\', '/'),
    ...job,
    require: load,
    onLoad: (pattern, patch) => void patches.push([pattern, patch]),
    claim(isolated, file = '') {
      if (env[claimed] !== undefined) return;
      env[claimed] = file;
      write({ isolated });
    },
    stayWarm() {
      write({ isWarm: true });
      if (job.batches.length > 0) env[active] = `${own}.mutant`;
      return runBatches;
    },
    report({ error, ...test }) {
      if (test.status === 'failed') killed.add(mutant);
      const { name, message, stack = '', expected, actual } = Object(error) as Record<string, string | undefined>;
      const head = stack.includes(message ?? '') ? '' : `${name ?? 'Error'}: ${message}\n`;
      const text = error === undefined ? undefined : (head + stack || shown(error)).slice(0, 8000);
      const lacksError = /Missing expected|\] to throw|instead of rejecting/.test(message ?? '');
      const values = expected !== actual && !lacksError && { expected: shown(expected), actual: shown(actual) };
      write({ test: { ...test, error: text, mutant, ...values } });
    },
    moduleOf(value) {
      // Vite 6 reads no other file outside the project.
      const path = `${own}/node_modules/${modules++}.cjs`;
      Object.assign(globalThis, { [path]: value });
      mkdirSync(`${own}/node_modules`, { recursive: true });
      writeFileSync(
        path,
        `module.exports = function (...all) { return globalThis[${JSON.stringify(path)}](...all); };`,
      );
      return path;
    },
  };
  if (job.testsOnly && /\/node_modules\/(eslint|prettier|xo|standard|oxlint|@biomejs)\//.test(kit.main))
    process.exit(0);
  for (const preload of preloads) preload(kit);
  // An installed program may be a runner that Ralph does not know.
  const isInstalled = kit.main.includes('/node_modules/');
  process.on('exit', () => (isInstalled || env[claimed] !== undefined) && write({ exit: new Error().stack }));
}
