import type { Runner } from './runner.js';

interface Task {
  name: string;
  filepath?: string;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Project {
  config: { bail: number; related?: string[]; poolOptions?: Record<string, object> };
  serializedConfig?: object;
  /** A list before Vitest 2.1. */
  globTestFiles(...filters: unknown[]): Promise<string[] | Record<string, string[]>>;
}

interface Vitest extends Project {
  projects: Project[];
  state: { getFiles(): Task[] };
  close(): Promise<void>;
  /** Since Vitest 3. */
  getModuleSpecifications?(path: string): { pool: string; project: Project }[];
  runTestSpecifications(specifications: unknown[]): Promise<unknown>;
  setGlobalTestNamePattern(pattern: string): void;
}

type Start = (mode: string, filters: unknown, options: Record<string, unknown>, ...rest: unknown[]) => unknown;

export const vitest: Runner = {
  preload: (kit) => {
    const report = ({ tasks, result }: Task, file: string, names: string[]): void => {
      const [name, error] = [names.join(' > '), result?.errors?.[0]];
      const status = result?.state === 'fail' ? 'failed' : result?.state === 'pass' ? 'passed' : 'skipped';
      if (!tasks || error) kit.report({ file, name, status, error, kind: name === '' ? 'loading' : undefined });
      for (const task of tasks ?? []) report(task, file, [...names, task.name]);
    };
    const slashed = (path: string): string => path.replaceAll('\\', '/');
    let onFileEnd: ((file: Task) => void) | undefined;

    /** Its files then follow each other in one worker, which loads their modules anew for each. */
    const shareWorker = (project: Project, pool: string): void => {
      const { config } = project;
      const single = { ...config.poolOptions?.[pool], singleFork: true, singleThread: true, isolate: true };
      config.poolOptions = { ...config.poolOptions, [pool]: single };
      // Vitest 4 has no such option: it shares a worker only where it does not isolate.
      Object.assign(config, { isolate: false, maxWorkers: 1 });
      const value = { ...project.serializedConfig, isolate: true };
      Object.defineProperty(project, 'serializedConfig', { value, configurable: true });
    };
    /** As filters, the files would add to those that the command names. */
    const narrow = (project: Project, files: string[]): void => {
      const { globTestFiles } = project;
      const chosen = (found: string[]): string[] => found.filter((file) => files.includes(file));
      project.globTestFiles = async (...filters) => {
        const found = await globTestFiles.apply(project, filters);
        return Array.isArray(found)
          ? chosen(found)
          : Object.fromEntries(Object.entries(found).map(([kind, some]) => [kind, chosen(some)]));
      };
    };
    const onInit = (running: Vitest): void => {
      const { close } = running;
      for (const { config } of [running, ...running.projects]) config.bail = 0;
      const runBatches = running.getModuleSpecifications && kit.stayWarm();
      if (kit.files) for (const project of running.projects) narrow(project, kit.files.map(slashed));
      if (runBatches && kit.related) running.config.related = kit.related.map(slashed);
      running.close = async () => {
        running.close = close;
        running.state.getFiles().forEach((file) => report(file, file.filepath ?? '', []));
        const { exitCode } = process;
        await runBatches?.(async ({ file, ids, pattern = '' }, switchTo) => {
          running.setGlobalTestNamePattern(pattern);
          for (const specification of running.getModuleSpecifications?.(slashed(file)) ?? []) {
            const left = [...ids];
            onFileEnd = (task) => (report(task, file, []), switchTo(left.shift()));
            const { project, pool } = specification;
            const shares = ['forks', 'threads'].includes(pool);
            if (shares) shareWorker(project, pool);
            switchTo(left.shift());
            for (const some of shares ? [ids] : ids.map((id) => [id]))
              await running.runTestSpecifications(some.map(() => specification));
            delete project.serializedConfig;
          }
        });
        process.exitCode = exitCode;
        return running.close();
      };
    };
    const onTestModuleEnd = ({ task }: { task: Task }): void => onFileEnd?.(task);

    const isBare = kit.files || kit.testsOnly;

    // Nx's executors start it in their own process.
    type Loader = { loadVitestDynamicImport(): Promise<{ startVitest: Start }> };
    kit.onLoad<Loader>(/\/@nx\/vite(st)?\/.*\/executor-utils\.js$/, (loader) => {
      const { loadVitestDynamicImport } = loader;
      loader.loadVitestDynamicImport = async () => {
        const api = await loadVitestDynamicImport();
        const startVitest: Start = (mode, filters, options, ...rest) => {
          kit.claim(true);
          const reporters = [options.reporters ?? 'default', { onInit, onTestModuleEnd }].flat();
          const bare = isBare && { passWithNoTests: true, coverage: { enabled: false } };
          return api.startVitest(mode, filters, { ...options, ...bare, reporters }, ...rest);
        };
        return { ...api, startVitest };
      };
    });

    if (!/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(kit.main)) return;
    kit.claim(true);
    const given = process.argv.splice(2);
    const reporters = [
      kit.moduleOf(() => ({ onInit, onTestModuleEnd })),
      ...(/--reporter/.test(given.join()) ? [] : ['default']),
    ];
    // An option that is given twice is an error.
    const kept = given.filter((word) => !isBare || !/^--(coverage(\.enabled)?|passWithNoTests)(=|$)/.test(word));
    const some = isBare ? ['--passWithNoTests', '--coverage.enabled=false'] : [];
    const end = kept.includes('--') ? kept.indexOf('--') : kept.length;
    kept.splice(end, 0, ...reporters.map((name) => `--reporter=${name}`), ...some);
    process.argv.push(...kept);
  },
};
