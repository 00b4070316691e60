import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE } from '../../../../../tools/fixtures/agent.js';
import { hastyClock, hostedWith, squashMerge } from '../../../../../tools/fixtures/github.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { draftProjects } from '../../commands/campaign/projects.js';
import { takeFeedback } from '../../commands/github/feedback.js';
import { openRequests } from '../../commands/github/open-requests.js';
import { readWholeStatus } from '../../commands/status.js';
import { stateFilesOf } from '../../record/names.js';
import { formatJson, newProgress } from '../../record/progress.js';
import { gather } from '../../record/report/gather.js';
import { findWorkspace } from '../../workspace/workspace.js';

const hubs = [];
test.after(() => Promise.all(hubs.map((hub) => hub.close())));

/** The plans of a campaign in which a project's owner is the first letter of its name. */
async function campaignOver(uses: Record<string, string[]>) {
  const projects = Object.entries(uses).map(([name, dependencies]) => ({
    name,
    root: name,
    tags: [],
    dependencies,
    targets: {},
  }));
  const { plans } = await draftProjects('renew', [], {
    ...{ instruction: 'Renew', measure: 'grep -c old {projectRoot}', selected: projects },
    codemod: "sed 's/^old/new/' {projectRoot} > next && mv next {projectRoot}",
    graph: new Map(projects.map((project) => [project.name, project])),
    split: { most: 50, owners: new Map(projects.map(({ name }) => [name, `@${name[0]}`])) },
    run: async () => ({ value: 1 }),
  });
  const progress = formatJson(newProgress(new Date()));
  return Object.fromEntries(
    plans.flatMap(({ path, bytes }) => [
      [path, String(bytes)],
      [stateFilesOf(path).progress, progress],
    ]),
  );
}

test('each owner gets a pull request, and one waits for a merge', async () => {
  const sources = { a1: 'old\n', b1: 'old\n', b2: 'very old\n', c1: 'old\n' };
  const service = await hostedWith({ ...sources, ...(await campaignOver({ a1: [], b1: [], b2: [], c1: ['a1'] })) });
  hubs.push(service.hub);
  const agent = agentThat(({ access }) => (access === 'write' ? '<blocked>How new?</blocked>' : APPROVE));
  const clone = service.clone();
  const options = { pr: true, keepGoing: true, roles: ['coder', 'reviewer'] };
  const work = (plan: string, where = clone) =>
    runIn(where, undefined, { ...options, plan }, { agent, clock: hastyClock() });
  const due = async (maxOpen = 0) => {
    const { root, env } = service.clone();
    return (await openRequests({ cwd: root, env, maxOpen })).plans.map(({ plan }) => plan);
  };

  assert.deepEqual([await due(), await due(1)], [['renew/for-a.md', 'renew/for-b.md'], ['renew/for-a.md']]);
  const all = await work('renew');
  assert.equal(all.phasesFinished, 2, all.message);
  assert.deepEqual(
    agent.turns.map(({ title, env }) => `${title} ${env.RALPH_ROLE}`),
    ['a1 - Renew reviewer', 'b2 - Renew coder'],
  );
  assert.match(agent.turns[1].prompt, /accepted in a1[^]*-old\n\+new/);
  assert.equal(clone.git('branch', '--show-current'), 'main');
  const [{ owners }] = (await readWholeStatus({ cwd: clone.root, env: clone.env })).campaigns;
  assert.deepEqual(
    owners.map(
      ({ owner, inReview, waiting, left }) => `${owner} ${inReview}/${waiting}/${left.map(({ reason }) => reason)}`,
    ),
    ['@a a1//', '@b b1//How new?', '@c /c1/'],
  );
  const { plans } = await gather(findWorkspace({ cwd: clone.root, env: clone.env }), clone.env);
  assert.deepEqual(plans.map(({ path, label }) => `${path} ${label}`).sort(), [
    'renew/for-a.md in review',
    'renew/for-b.md left for people',
    'renew/for-c.md waiting',
  ]);

  await squashMerge(service, 1);
  assert.equal(service.origin.git('show', 'main:a1'), 'new');
  assert.deepEqual(await due(), ['renew/for-c.md']);

  clone.git('pull', '-q', '--ff-only');
  clone.git('switch', '-q', clone.git('branch', '--list', '--format=%(refname:short)', 'ralph/renew-for-b-*'));
  const onOldBranch = await gather(findWorkspace({ cwd: clone.root, env: clone.env }), clone.env);
  assert.equal(onOldBranch.plans.find(({ path }) => path === 'renew/for-a.md').label, 'merged');
});

test('two clones, a review, a conflict and merges out of order bring the measure on main to 0', async () => {
  const sources = { a1: 'old\n', a2: 'old\n', b1: 'old\n', b2: 'old\n' };
  const service = await hostedWith({ ...sources, ...(await campaignOver({ a1: [], a2: [], b1: [], b2: [] })) });
  hubs.push(service.hub);
  const [one, two, colleague] = [service.clone(), service.clone(), service.clone()];
  const agent = agentThat(({ tree }) => tree.write({ a2: 'new, as asked\n' }));
  async function work({ root, env }: typeof one, plan: string) {
    const { outcome, message } = await runIn(
      { root, env },
      undefined,
      { pr: true, plan },
      { agent, clock: hastyClock() },
    );
    assert.equal(outcome, 'done', message);
  }
  await Promise.all([work(one, 'renew/for-a.md'), work(two, 'renew/for-b.md')]);
  const [a, b] = (await service.hub.as('team', 'GET /pulls')).sort((x, y) => x.title.localeCompare(y.title));

  await service.hub.as('writer', `POST /pulls/${a.number}/reviews`, { event: 'REQUEST_CHANGES', body: 'Say more.' });
  await takeFeedback({ cwd: one.root, env: one.env, options: { plan: 'renew/for-a.md' } });
  await work(one, 'renew/for-a.md');
  colleague.commit('Get in the way', { b2: 'old, and more\n' });
  colleague.git('push', '-q');
  await work(two, 'renew/for-b.md');
  for (const { number } of [b, a]) await squashMerge(service, number);

  colleague.git('pull', '-q');
  assert.equal(Object.keys(sources).map(colleague.read).join(''), 'new\nnew, as asked\nnew\nnew, and more\n');
  const [{ measure }] = (await readWholeStatus({ cwd: colleague.root, env: colleague.env })).campaigns;
  assert.deepEqual([measure, agent.turns.length], [{ first: 4, merged: 0, now: 0 }, 1]);
});

test('the checkout is back where it was while the plans are worked on, even on a detached head', async () => {
  const service = await hostedWith({ a1: 'very old\n', b1: 'very old\n', ...(await campaignOver({ a1: [], b1: [] })) });
  hubs.push(service.hub);
  const clone = service.clone();
  clone.git('switch', '-q', '--detach');
  const place = () => clone.git('status', '--porcelain=v2', '--branch');
  const seen = [place()];
  const agent = agentThat(({ tree, title }) => {
    seen.push(place());
    tree.write({ [title.slice(0, 2)]: 'new\n' });
  });
  const { outcome, message } = await runIn(
    clone,
    undefined,
    { pr: true, plan: 'renew' },
    { agent, clock: hastyClock() },
  );
  assert.equal(outcome, 'done', message);
  assert.deepEqual(seen, Array(3).fill(place()));
  await squashMerge(service, 2);
  assert.deepEqual(
    ['a1', 'b1'].map((name) => service.origin.git('show', `main:${name}`)),
    ['very old', 'new'],
  );
});

test.run();
