import type { Runner } from './runner.js';

interface Task {
  name: string;
  filepath?: string;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Configured {
  config: { bail: number; env?: Record<string, string> };
}

interface Vitest extends Configured {
  projects: Configured[];
  state: { getFiles(paths?: string[]): Task[] };
  close(): Promise<void>;
  /** Since Vitest 3. */
  getModuleSpecifications?(path: string): unknown[];
  runTestSpecifications(specifications: unknown[]): Promise<unknown>;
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
    const onInit = (running: Vitest): void => {
      const [{ close }, all] = [running, [running, ...running.projects]];
      for (const { config } of all) config.bail = 0;
      const reportAll = (paths?: string[]): void =>
        running.state.getFiles(paths).forEach((file) => report(file, file.filepath ?? '', []));
      running.close = async () => {
        running.close = close;
        reportAll();
        const { exitCode } = process;
        for (const { files, variables } of running.getModuleSpecifications ? kit.mutants : []) {
          Object.assign(process.env, variables);
          for (const { config } of all) config.env = { ...config.env, ...variables };
          const specifications = files.flatMap((file) => running.getModuleSpecifications?.(file.replaceAll('\\', '/')));
          await running.runTestSpecifications(specifications);
          reportAll(files.map((file) => file.replaceAll('\\', '/')));
        }
        process.exitCode = exitCode;
        return running.close();
      };
    };

    const given = process.argv.splice(2);
    const reporters = [kit.moduleOf(() => ({ onInit })), ...(/--reporter/.test(given.join()) ? [] : ['default'])];
    // An option that is given twice is an error.
    const kept = given.filter((word) => !kit.files || !/^--(coverage(\.enabled)?|passWithNoTests)(=|$)/.test(word));
    const some = kit.files ? [...kit.files, '--passWithNoTests', '--coverage.enabled=false'] : [];
    const end = kept.includes('--') ? kept.indexOf('--') : kept.length;
    kept.splice(end, 0, ...reporters.map((name) => `--reporter=${name}`), ...some);
    process.argv.push(...kept);
  },
};
