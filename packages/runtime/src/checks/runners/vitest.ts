import type { Runner } from './runner.js';

interface Task {
  name: string;
  filepath?: string;
  tasks?: Task[];
  result?: { state: string; errors?: unknown[] };
}

interface Vitest {
  config: { bail: number };
  projects: { config: { bail: number } }[];
  state: { getFiles(): Task[] };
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
      for (const { config } of [running, ...running.projects]) config.bail = 0;
      process.on('exit', () => running.state.getFiles().forEach((file) => report(file, file.filepath ?? '', [])));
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
