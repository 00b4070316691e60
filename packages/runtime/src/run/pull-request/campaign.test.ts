import assert from 'node:assert/strict';
import { test } from 'uvu';
import { APPROVE } from '../../../../../tools/fixtures/agent.js';
import { hastyClock, hostedWith, squashMerge } from '../../../../../tools/fixtures/github.js';
import { agentThat } from '../../../../../tools/fixtures/lanes.js';
import { runIn } from '../../../../../tools/fixtures/loop.js';
import { draftProjects } from '../../commands/campaign/projects.js';
import { openRequests } from '../../commands/open-requests.js';
import { readWholeStatus } from '../../commands/status.js';
import { stateFilesOf } from '../../record/names.js';
import { formatJson, newProgress } from '../../record/progress.js';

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

  await squashMerge(service, 1);
  assert.equal(service.origin.git('show', 'main:a1'), 'new');
  assert.deepEqual(await due(), ['renew/for-c.md']);
});

test.run();
