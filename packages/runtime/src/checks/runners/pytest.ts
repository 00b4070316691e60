import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { readText } from '../../text/files.js';
import { casesIn } from './junit.js';
import type { Remains, Runner, TestResult } from './runner.js';

/** It puts the values of variables into the path of its JUnit report, and leaves the names of those that are not set. */
export const pytest: Runner = {
  variables({ folder, env: { PYTEST_ADDOPTS = '', PYTHONPATH }, files }) {
    // As an installed plugin, since one that is asked for by name would fail a command that sets its own PYTHONPATH.
    const about = join(folder, 'ralph_pytest-1.dist-info');
    mkdirSync(about);
    writeFileSync(join(about, 'METADATA'), 'Name: ralph_pytest\nVersion: 1\n');
    writeFileSync(join(about, 'entry_points.txt'), '[pytest11]\nralph = ralph_pytest\n');
    writeFileSync(join(folder, 'ralph_pytest.py'), pluginFor(files));
    const report = reportIn({ folder, task: {} });
    return {
      PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} --junitxml='${report}' -o junit_family=xunit1 --maxfail=0 --continue-on-collection-errors`,
      PYTHONPATH: [PYTHONPATH, folder].filter(Boolean).join(delimiter),
    };
  },
  hasChosen: (from) => existsSync(reportIn(from)),
  read({ roots, ...from }) {
    return casesIn(readText(reportIn(from))).map((each): TestResult => {
      const { file: path, group, status, message, trace } = each;
      const file = roots.map((root) => join(root, path)).find(existsSync) ?? path;
      const name = `${group.slice(path.length - '.py'.length + 1)} > ${each.name}`.replace(/^ > /, '');
      if (status !== 'failed') return { file, name, status };
      if (group === '') return { file, name: '', status, kind: 'loading', error: trace.replace(/^[^]*\nE +/, '') };
      const kind = /^(assert |AssertionError|Failed: )/.test(message) ? 'assertion' : undefined;
      const [, actual, expected] = /^(?:AssertionError: )?assert (.*?) == (.*)/.exec(message) ?? [];
      return { file, name, status, kind, error: `${message}\n${trace}`, expected, actual };
    });
  },
};

/** A flag of the command's own, such as `-x`, would beat one from a variable. */
function pluginFor(files: readonly string[] | undefined): string {
  return `CHOSEN = ${files ? JSON.stringify(files) : 'None'}

def pytest_configure(config):
    config.option.maxfail = 0

def pytest_collection_modifyitems(items):
    if CHOSEN is not None:
        items[:] = [item for item in items if str(getattr(item, "path", None) or item.fspath) in CHOSEN]
`;
}

function reportIn({ folder, task }: Pick<Remains, 'folder' | 'task'>): string {
  const { project = '${NX_TASK_TARGET_PROJECT}', target = '${NX_TASK_TARGET_TARGET}' } = task;
  return join(folder, project, `${target}.xml`);
}
