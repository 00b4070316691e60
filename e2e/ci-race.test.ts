import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import { scriptedAgent } from '../tools/fixtures/agent.js';
import { folderWith } from '../tools/fixtures/folder.js';
import { planOf } from '../tools/fixtures/loop.js';
import { originOf, serve } from '../tools/fixtures/remote.js';
import { linkModules } from './support/install.js';
import { asWorkspace, countedTarget, nxEnv, workspaceWith } from './support/nx.js';

/** Nx's self-hosted remote cache. Each clone's token is its name. */
async function remoteCache() {
  const stored = new Map<string, { by: string; body: Buffer }>();
  const reuses: string[] = [];
  const served = await serve(async (request, response) => {
    const by = request.headers.authorization?.replace('Bearer ', '') ?? '';
    const body = Buffer.concat(await request.toArray());
    const entry = stored.get(request.url);
    if (request.method === 'PUT') {
      if (!entry) stored.set(request.url, { by, body });
      return response.writeHead(entry ? 409 : 200).end();
    }
    if (entry && entry.by !== by) reuses.push(by);
    response.writeHead(entry ? 200 : 404, { 'content-type': 'application/octet-stream' }).end(entry?.body);
  });
  return { ...served, reuses };
}

test('three clones race on one remote: every phase lands once, and results are shared', async () => {
  const workspace = workspaceWith({
    'money/project.json': { name: 'money', targets: { test: countedTarget('true') } },
    'money/PRD.md': planOf('Round', 'Format'),
    'docs/project.json': { name: 'docs', targets: { test: countedTarget('true') } },
    'docs/PRD.md': planOf('Explain'),
  });
  const origin = originOf(workspace);
  const cache = await remoteCache();
  // No agent ends before all three have begun, so two clones really hold the same phase.
  const gate = folderWith();
  const meet = `touch '${gate}'/$CLONE; until [ $(ls '${gate}' | wc -l) = 3 ]; do sleep 0.2; done`;
  const agent = scriptedAgent([{ run: `${meet}; echo $CLONE > "$RALPH_PROJECT/$RALPH_PHASE_TITLE.txt"` }]);

  const runs = await Promise.all(
    Object.entries({ first: 'money', second: 'money', third: 'docs' }).map(async ([name, project]) => {
      const env = {
        ...nxEnv(),
        CLONE: name,
        RALPH_AGENT_COMMAND: agent.command,
        NX_ISOLATE_PLUGINS: 'false',
        NX_SELF_HOSTED_REMOTE_CACHE_SERVER: cache.url,
        NX_SELF_HOSTED_REMOTE_CACHE_ACCESS_TOKEN: name,
      };
      const clone = asWorkspace(origin.clone(['--depth=1'], env));
      linkModules(workspace.root, clone.root);
      const events = join(folderWith(), 'events.jsonl');
      const flags = ['--push', '--roles=coder', `--json-output=${events}`];
      // One clone follows the recipe for any CI.
      const { exitCode, all } = await (project === 'docs'
        ? clone.nx(['affected', '--target=ralph', '--files=docs/PRD.md', '--output-style=stream', ...flags])
        : clone.ralph(['run', `--project=${project}`, ...flags]));
      assert.equal(exitCode, 0, all);
      return readFileSync(events, 'utf8')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).event);
    }),
  ).finally(cache.close);

  const subjects = origin.subjects();
  const landed = subjects.flatMap((subject) => /completed phase \d - (.*)/.exec(subject)?.[1] ?? []);
  assert.deepEqual(landed.sort(), ['Explain', 'Format', 'Round']);
  assert.equal(subjects.filter((subject) => subject.endsWith('closed the plan')).length, 2);
  assert.equal(origin.git('log', '--merges'), '');
  assert.equal(origin.git('show', 'main:money/PRD.md'), '# Shop\n\n- [x] Round\n- [x] Format');

  const onRound = runs.flat().filter(({ type, phase }) => type === 'iteration_end' && phase.title === 'Round');
  assert.deepEqual(onRound.map(({ result }) => result).sort(), ['completed', 'dropped']);
  assert.ok(cache.reuses.length > 0, "no clone read another's result");
});

test.run();
