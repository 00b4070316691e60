import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { execa } from 'execa';
import { parse } from 'yaml';
import { folderWith } from '../../tools/fixtures/folder.js';
import type { Hub } from '../../tools/fixtures/github.js';
import type { Origin } from '../../tools/fixtures/remote.js';

/** Stands in for GitHub. It runs a workflow's own `run:` steps, and imitates the few actions that it uses. */
export interface Service {
  origin: Origin;
  /** Where jobs reach the origin, which takes the tokens `invented-read-token` and `invented-write-token`. */
  url: string;
  /** The API. Each job's requests are held against its permissions. */
  hub?: Hub;
  secrets: Record<string, string>;
  /** A new machine's environment. */
  machine(): Record<string, string>;
}

export interface Job {
  name: string;
  result: 'success' | 'failure' | 'skipped';
  outputs: Record<string, string>;
  log: string;
  summary: string;
  artifacts: string[];
}

export interface Run {
  /** In the order in which they started, without those that were skipped. */
  jobs: Job[];
  /** The arguments of each call of `gh`. */
  gh: string[][];
}

let runs = 0;

/** Jobs run in the order of the file, and those of a matrix side by side. */
export async function runWorkflow(service: Service, event: string, inputs = {}, payload = {}): Promise<Run> {
  const workflow = parse(service.origin.git('show', 'main:.github/workflows/ralph.yml'));
  const github = {
    event_name: event,
    event: payload,
    ref: 'refs/heads/main',
    ref_name: 'main',
    repository: 'team/shop',
  };
  const tools = folderWith({ gh: GH, 'gh.log': '', 'event.json': payload });
  const variables = {
    CI: 'true',
    GITHUB_REF: github.ref,
    GITHUB_REF_NAME: github.ref_name,
    GITHUB_REPOSITORY: github.repository,
    GITHUB_SERVER_URL: 'https://github.invalid',
    GITHUB_API_URL: service.hub?.variables.GITHUB_API_URL,
    GITHUB_EVENT_PATH: join(tools, 'event.json'),
    GITHUB_RUN_ID: String(++runs),
  };
  const done: Record<string, Pick<Job, 'result' | 'outputs'>> = {};
  const jobs: Job[] = [];

  for (const [id, job] of Object.entries<Record<string, never>>(workflow.jobs)) {
    const needs = Object.fromEntries([job.needs ?? []].flat().map((name) => [name, done[name]]));
    const token = `invented-${job.permissions['contents'] === 'write' ? 'write' : 'read'}-token`;
    const context = { github: { ...github, token }, inputs, secrets: service.secrets, needs };
    const passed = Object.values(needs).every((each) => each?.result === 'success');
    const matrix = job.strategy?.['matrix']?.['loop'];
    const loops = !holds(job.if, context, passed) ? [] : matrix ? JSON.parse(fill(matrix, context)) : [undefined];
    const ran: Job[] = await Promise.all(
      loops.map((loop: unknown) => {
        const whole = { ...context, matrix: { loop } };
        const env = { ...fillAll(workflow.env, whole), ...fillAll(job.env, whole) };
        return runJob(service, job, { ...whole, env }, { tools, variables });
      }),
    );
    for (const request of service.hub?.requests.splice(0) ?? [])
      if (!permits(job.permissions, request)) throw new Error(`The job ${id} lacks the permission for ${request}`);
    const result = ran.find((each) => each.result === 'failure')?.result ?? ran[0]?.result ?? 'skipped';
    done[id] = { result, outputs: ran[0]?.outputs ?? {} };
    jobs.push(...ran);
  }
  const calls = readFileSync(join(tools, 'gh.log'), 'utf8').split('\n').filter(Boolean);
  return { jobs, gh: calls.map((call) => call.split('\t').slice(0, -1)) };
}

/** What GitHub's docs ask for. Comments on a pull request need that permission, although their route says issues. */
const PERMISSIONS = {
  'pull-requests': /\/pulls|\/comments/,
  issues: /\/issues|\/graphql/,
  checks: /\/check-runs/,
  statuses: /\/statuses/,
  actions: /\/actions/,
};

function permits(permissions: Record<string, string>, request: string): boolean {
  const [name] = Object.entries(PERMISSIONS).find(([, route]) => route.test(request)) ?? [];
  const reads = /^GET |\/graphql/.test(request);
  return name === undefined ? reads : permissions[name] === 'write' || (reads && permissions[name] === 'read');
}

/** Notes its arguments, and knows of one person with write access and one open pull request. */
const GH = `#!/bin/sh
test -n "$GH_TOKEN" || exit 4
{ printf '%s\\t' "$@"; echo; } >> "$0.log"
case "$1 $2" in api*/writer/permission) echo write ;; 'api --paginate') echo ralph/prd-1f3a ;; api*) echo read ;; esac
`;

async function runJob(service: Service, job, shared, { tools, variables }): Promise<Job> {
  const temp = folderWith({ summary: '' });
  const machine = service.machine();
  const context = { ...shared, steps: {}, runner: { temp } };
  const state: Job = {
    name: fill(job.name, context),
    result: 'success',
    outputs: {},
    log: '',
    summary: '',
    artifacts: [],
  };
  let cwd = folderWith();

  for (const step of job.steps) {
    if (!holds(step.if, context, state.result === 'success')) continue;
    const given = fillAll(step.with, context);
    if (step.uses?.startsWith('actions/checkout@')) cwd = checkOut(service, machine, given);
    if (step.uses?.startsWith('actions/upload-artifact@')) state.artifacts.push(readFileSync(given.path, 'utf8'));
    if (step.run === undefined) continue;

    const output = join(folderWith({ output: '' }), 'output');
    const files = { RUNNER_TEMP: temp, GITHUB_OUTPUT: output, GITHUB_STEP_SUMMARY: join(temp, 'summary') };
    const env = { ...machine, PATH: `${tools}:${machine.PATH}`, ...variables, ...files, ...context.env };
    const { failed, all } = await execa('bash', ['-e', '-c', step.run], {
      cwd,
      env: { ...env, ...fillAll(step.env, context) },
      extendEnv: false,
      stdin: 'ignore',
      all: true,
      reject: false,
    });
    state.log += `${all}\n`;
    if (failed) state.result = 'failure';
    const pairs = [...readFileSync(output, 'utf8').matchAll(/^([\w-]+)=(.*)$/gm)].map((match) => match.slice(1));
    context.steps[step.id] = { outputs: Object.fromEntries(pairs), outcome: failed ? 'failure' : 'success' };
  }
  return { ...state, outputs: fillAll(job.outputs, context), summary: readFileSync(join(temp, 'summary'), 'utf8') };
}

function checkOut({ origin, url }: Service, env: Record<string, string>, given: Record<string, string>): string {
  const depth = given['fetch-depth'] === '0' ? [] : ['--depth=1'];
  const clone = origin.clone([...depth, `--branch=${given.ref?.replace('refs/heads/', '')}`], env);
  clone.git('remote', 'set-url', 'origin', url);
  if (given['persist-credentials'] !== 'false')
    clone.git('config', 'http.extraHeader', `Authorization: Basic ${btoa(`x-access-token:${given.token}`)}`);
  return clone.root;
}

/** A condition that names no status function also asks for success so far. */
function holds(condition: string | undefined, context: object, passed: boolean): boolean {
  const expression = condition?.replace(/^\$\{\{(.*)\}\}$/, '$1') ?? 'true';
  return (passed || expression.includes('cancelled()')) && Boolean(evaluate(expression, context));
}

function fillAll(values: object | undefined, context: object): Record<string, string> {
  return Object.fromEntries(Object.entries(values ?? {}).map(([key, value]) => [key, fill(String(value), context)]));
}

function fill(text: string, context: object): string {
  return text.replace(/\$\{\{(.*?)\}\}/g, (_, expression) => String(evaluate(expression, context)));
}

/** What the workflow uses of GitHub's expressions is JavaScript, once a missing value is an empty text. */
function evaluate(expression: string, context: object): unknown {
  const code = expression.replace(/'[^']*'|\b[a-z]+(\.[\w-]+)+/g, (word) =>
    word.startsWith("'") ? word : JSON.stringify(word.split('.').reduce((value, key) => value?.[key], context) ?? ''),
  );
  return runInNewContext(code, {
    cancelled: () => false,
    contains: (text: string, part: string) => text.includes(part),
    startsWith: (text: string, part: string) => text.startsWith(part),
    fromJSON: (text: string) => text,
  });
}
