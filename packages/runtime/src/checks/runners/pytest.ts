import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../text/files.js';
import type { Runner, TestResult } from './runner.js';

const CASE = /<testcase\b([^>]*?)(?:\/>|>([^]*?)<\/testcase>)/g;
const OUTCOME = /<(failure|error|skipped)\b([^>]*?)(?:\/>|>([^]*?)<\/\1>)/;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

/** It puts the values of variables into the path of its JUnit report, and leaves the names of those that are not set. */
export const pytest: Runner = {
  variables(folder, { PYTEST_ADDOPTS = '' }) {
    const report = join(folder, '${NX_TASK_TARGET_PROJECT}', '${NX_TASK_TARGET_TARGET}.xml');
    const flags = `--junitxml='${report}' -o junit_family=xunit1 --maxfail=0 --continue-on-collection-errors`;
    return { PYTEST_ADDOPTS: `${PYTEST_ADDOPTS} ${flags}` };
  },
  read({ folder, task: { project = '${NX_TASK_TARGET_PROJECT}', target = '${NX_TASK_TARGET_TARGET}' }, roots }) {
    return [...readText(join(folder, project, `${target}.xml`)).matchAll(CASE)].map(([, head = '', body = '']) => {
      const [, outcome, about = '', trace = ''] = OUTCOME.exec(body) ?? [];
      const [path, group] = [attribute(head, 'file'), attribute(head, 'classname')];
      const file = roots.map((root) => join(root, path)).find(existsSync) ?? path;
      const name = `${group.slice(path.length - '.py'.length + 1)} > ${attribute(head, 'name')}`.replace(/^ > /, '');
      if (!outcome || outcome === 'skipped') return { file, name, status: outcome ? 'skipped' : 'passed' };

      const message = attribute(about, 'message');
      const failed: TestResult = { file, name, status: 'failed', error: `${message}\n${decoded(trace)}` };
      if (group === '')
        return { ...failed, name: '', kind: 'loading', error: decoded(trace).replace(/^[^]*\nE +/, '') };
      return /^(assert |AssertionError|Failed: )/.test(message) ? { ...failed, kind: 'assertion' } : failed;
    });
  },
};

function attribute(tag: string, name: string): string {
  return decoded(new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1] ?? '');
}

function decoded(xml: string): string {
  return xml.replace(/&(?:#(\d{1,5})|(\w+));/g, (whole, code: string | undefined, name: string) =>
    code ? String.fromCodePoint(Number(code)) : (ENTITIES[name] ?? whole),
  );
}
