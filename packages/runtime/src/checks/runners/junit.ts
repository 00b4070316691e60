import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { entriesOf, lookAt, readText } from '../../text/files.js';
import { isNeverSource } from '../../workspace/kinds/output.js';
import { has } from '../manifest.js';
import type { Runner, TestResult } from './runner.js';

const CASE = /<testcase\b((?:"[^"]*"|[^">])*?)(?:\/>|>([^]*?)<\/testcase>)/g;
const OUTCOME = /<(failure|error|skipped)\b((?:"[^"]*"|[^">])*?)(?:\/>|>([^]*?)<\/\1>)/;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };
const BUILD_FILES = ['pom.xml', 'build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];

/** Gradle and Maven write these reports unasked, into each module that they test. */
export const junit: Runner = {
  read({ roots: [root = ''], since }) {
    return (has(root, ...BUILD_FILES) ? modulesIn(root) : []).flatMap((module) => {
      const ofTasks = entriesOf(join(module, 'build/test-results')).map(({ name }) => `build/test-results/${name}`);
      const reports = [...ofTasks, 'target/surefire-reports', 'target/failsafe-reports']
        .flatMap((folder) => entriesOf(join(module, folder)).map(({ name }) => join(module, folder, name)))
        .filter((path) => /TEST-[^\\/]*\.xml$/.test(path) && (lookAt(path)?.mtimeMs ?? 0) >= since);
      return reports.flatMap((path) => casesIn(readText(path))).map((each) => resultOf(each, module));
    });
  },
};

/** A test as JUnit's XML has it. */
type Case = Pick<TestResult, 'name' | 'status'> & Record<'file' | 'group' | 'message' | 'trace', string>;

export function casesIn(xml: string): Case[] {
  // What a test has printed may look like anything.
  const escaped = xml.replace(/<!\[CDATA\[([^]*?)\]\]>/g, (_, text: string) => text.replaceAll('<', '&lt;'));
  return [...escaped.matchAll(CASE)].map(([, head = '', body = '']) => {
    const [, outcome, about = '', trace = ''] = OUTCOME.exec(body) ?? [];
    return {
      ...{ file: attribute(head, 'file'), group: attribute(head, 'classname'), name: attribute(head, 'name') },
      status: outcome === undefined ? 'passed' : outcome === 'skipped' ? 'skipped' : 'failed',
      ...{ message: attribute(about, 'message'), trace: decoded(trace) },
    };
  });
}

function resultOf({ group, name, status, message, trace }: Case, module: string): TestResult {
  const stem = group.replace(/\$.*/, '').replaceAll('.', '/');
  const places = [`java/${stem}.java`, `kotlin/${stem}.kt`].map((place) => join(module, 'src/test', place));
  const test = { file: places.find(existsSync) ?? '', name: `${group.replace(/^.*\./, '')} > ${name}`, status };
  if (status !== 'failed') return test;
  const [, expected, actual] = /expected: ?<(.*)> but was: ?<(.*)>/.exec(message) ?? [];
  // The trace begins with the exception's class.
  const kind = /^\s*[\w.]*(Assert\w*|ComparisonFailure|MultipleFailuresError)\b/.test(trace) ? 'assertion' : 'error';
  return { ...test, kind, error: trace, expected, actual };
}

function modulesIn(folder: string): string[] {
  const inner = entriesOf(folder).filter((each) => each.isDirectory() && each.name !== 'src');
  return [folder, ...inner.flatMap(({ name }) => (isNeverSource(name) ? [] : modulesIn(join(folder, name))))];
}

function attribute(tag: string, name: string): string {
  return decoded(new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1] ?? '');
}

function decoded(xml: string): string {
  return xml.replace(/&(?:#(\d{1,5})|(\w+));/g, (whole, code: string | undefined, name: string) =>
    code ? String.fromCodePoint(Number(code)) : (ENTITIES[name] ?? whole),
  );
}
