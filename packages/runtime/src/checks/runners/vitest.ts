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

export const vitest: Runner = {
  preload: (kit) => {
    if (!/\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(kit.main)) return;
    kit.claim(true);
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
    const onInit = (running: Vitest): void => {
      const { close } = running;
      for (const { config } of [running, ...running.projects]) config.bail = 0;
      const runBatches = running.getModuleSpecifications && kit.stayWarm();
      // An empty filter would choose every file.
      const related = kit.files?.length === 0 ? [] : kit.related;
      if (runBatches && related) running.config.related = related.map(slashed);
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

    const given = process.argv.splice(2);
    const reporters = [
      kit.moduleOf(() => ({ onInit, onTestModuleEnd })),
      ...(/--reporter/.test(given.join()) ? [] : ['default']),
    ];
    // An option that is given twice is an error.
    const isBare = kit.files || kit.testsOnly;
    const kept = given.filter((word) => !isBare || !/^--(coverage(\.enabled)?|passWithNoTests)(=|$)/.test(word));
    const some = isBare ? [...(kit.files ?? []), '--passWithNoTests', '--coverage.enabled=false'] : [];
    const end = kept.includes('--') ? kept.indexOf('--') : kept.length;
    kept.splice(end, 0, ...reporters.map((name) => `--reporter=${name}`), ...some);
    process.argv.push(...kept);
  },
};
