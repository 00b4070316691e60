import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { clip, clipMiddle } from '../../text/words.js';
import type { FailedCheck } from './forge.js';
import { unless, type Client, type Listed } from './client.js';

/** A check that was cancelled, or waits for approval, says nothing about the code. */
const FAILED = ['failure', 'timed_out', 'error'];
const MOST_ANNOTATIONS = 20;
const LOG_LINES = 80;

/** Octokit gives a bigint only for a number past 2^53, which no id has reached. */
type Id = number | bigint;

interface CheckRun {
  id: Id;
  name: string;
  conclusion: string | null;
  check_suite: { id?: Id } | null;
  app: { slug?: string } | null;
  output: { title?: string | null; summary?: string | null; text?: string | null; annotations_count: number };
}

/** Check runs, and the commit statuses that older services set. Each name counts by its latest result. */
export async function failedChecks(client: Client, ref: string): Promise<FailedCheck[]> {
  const workflows = (): Promise<Listed<'actions/runs'>[]> => client.list('actions/runs', { head_sha: ref });
  const runs: CheckRun[] =
    (await unless([403], client.list('commits/{ref}/check-runs', { ref }))) ??
    (await jobsOf(client, await workflows()));
  const statuses = await unless([404], client.list('commits/{ref}/statuses', { ref }));
  const hasFailed = runs.some(({ conclusion }) => FAILED.includes(conclusion ?? ''));
  // The jobs of Ralph's own workflow show up as checks too, and no change to the code would fix one.
  const own = ((hasFailed && (await unless([403, 404], workflows()))) || []).flatMap(({ path, check_suite_id: id }) =>
    /\/ralph\.yml(@|$)/.test(path) && id ? id : [],
  );

  const all = [
    ...runs
      .filter(({ check_suite: suite }) => !own.includes(suite?.id ?? 0))
      .map(({ id, name, conclusion, output, app }) => ({
        ...{ id: Number(id), name, result: conclusion, source: `${app?.slug}/${name}` },
        output: async () =>
          paragraphs(
            clipMiddle(paragraphs(output.title, output.summary, output.text), 3000),
            output.annotations_count > 0 && (await annotationsOf(client, id)),
            app?.slug === 'github-actions' && (await logOf(client, id)),
          ),
      })),
    ...(statuses ?? []).map(({ id, context, state, description, target_url: url }) => ({
      ...{ id: Number(id), name: context, result: state, source: context },
      output: async () => paragraphs(description, url),
    })),
  ].sort((a, b) => a.id - b.id);
  const latest = new Map(all.map((check) => [check.source, check]));
  return [...latest.values()].filter(({ result }) => FAILED.includes(result ?? ''));
}

/** A fine-grained token cannot call the Checks API. It can list the jobs of Actions, each of which is a check run. */
async function jobsOf(client: Client, workflows: readonly Listed<'actions/runs'>[]): Promise<CheckRun[]> {
  const jobs: CheckRun[] = [];
  for (const run of workflows) {
    const shared = { check_suite: { id: run.check_suite_id }, app: { slug: 'github-actions' } };
    for (const { id, name, conclusion } of await client.list('actions/runs/{run_id}/jobs', { run_id: run.id }))
      jobs.push({ id, name, conclusion, ...shared, output: { annotations_count: 0 } });
  }
  return jobs;
}

async function annotationsOf(client: Client, id: Id): Promise<string> {
  const route = 'GET /repos/{owner}/{repo}/check-runs/{check_run_id}/annotations';
  const { data } = await client.request(route, { ...client.repo, check_run_id: Number(id), per_page: 100 });
  // GitHub sends a list. An emulator of it wraps that in an object.
  return ((Array.isArray(data) ? data : Object.values(data).find(Array.isArray)) as typeof data)
    .filter(({ annotation_level: level }) => level === 'failure')
    .slice(0, MOST_ANNOTATIONS)
    .map(({ path, start_line: line, message }) => `${path}:${line}: ${clip(message ?? '', 300)}`)
    .join('\n');
}

/** The lines up to the last error, since the runner's clean-up follows that. A log may have expired. */
async function logOf(client: Client, id: Id): Promise<string | undefined> {
  const route = 'GET /repos/{owner}/{repo}/actions/jobs/{job_id}/logs';
  const fields = { ...client.repo, job_id: Number(id), request: { parseSuccessResponseBody: false } };
  const reply = await unless([403, 404, 410], client.request(route, fields));
  if (!reply) return undefined;

  const recent: string[] = [];
  let beforeError: string[] | undefined;
  try {
    for await (const line of createInterface(Readable.fromWeb(reply.data as ReadableStream))) {
      if (recent.push(clip(line.replace(/^\ufeff?\d{4}-\S+Z /, ''), 300)) > LOG_LINES) recent.shift();
      if (line.includes('##[error]')) beforeError = [...recent];
    }
  } catch {
    recent.push('[the rest of the log could not be read]');
  }
  return (beforeError ?? recent).join('\n');
}

function paragraphs(...texts: (string | false | null | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n');
}
