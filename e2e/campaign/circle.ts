/** A campaign from its first command to a measure of 0 on main: real Nx, a bare remote, and the emulator for GitHub. */
import assert from 'node:assert/strict';
import { scriptedAgent } from '../../tools/fixtures/agent.js';
import type { Files } from '../../tools/fixtures/folder.js';
import { squashMerge, startHub } from '../../tools/fixtures/github.js';
import { originOf } from '../../tools/fixtures/remote.js';
import { installRalph, pointToModules } from '../support/install.js';
import { asWorkspace, NX_VERSION, nxEnv, projectAt, workspaceWith, type Workspace } from '../support/nx.js';

const FOLDER = 'campaigns/replace-oldlog';
const SIZES = { core: 8, pay: 8, shop: 7, web: 7 };
/** These pass the function around, which the codemod does not see. */
const HARD = ['core-5', 'pay-2', 'web-3'];

const sourceOf = (name: string, text = name): string =>
  `import * as out from '../../../log.js';\n\nexport const greet = () => ${
    HARD.includes(name) ? `['${text}'].map(out.oldLog)[0]` : `out.oldLog('${text}')`
  };`;
const fileOf = (name: string): string => `libs/${name}/src/index.js`;

/** Each owner's projects use that owner's first, and those of `web` use one of `core`. */
function projects(): Files {
  const all = Object.entries(SIZES).flatMap(([owner, size]) =>
    Array.from({ length: size }, (_, at) =>
      projectAt(`libs/${owner}-${at}`, {
        source: sourceOf(`${owner}-${at}`),
        test: `assert.match(it.greet(), /^${owner}-${at}/);`,
        dependsOn: at > 0 ? [`${owner}-0`] : owner === 'web' ? ['core-1'] : [],
      }),
    ),
  );
  const CODEOWNERS = Object.keys(SIZES).map((owner) => `/libs/${owner}-*/ @shop/${owner}\n`);
  const log = 'export const log = (text) => text;\nexport const oldLog = log;\n';
  return Object.assign({ CODEOWNERS: CODEOWNERS.join(''), 'log.js': log }, ...all);
}

export async function wholeCircle(): Promise<Workspace> {
  const start = workspaceWith(projects());
  const service = { origin: originOf(start), hub: await startHub() };
  const { origin, hub } = service;
  const machine = (): Workspace => {
    const clone = origin.clone([], { ...nxEnv(), ...hub.variables, NX_ISOLATE_PLUGINS: 'false' });
    installRalph(clone.root, { nx: NX_VERSION }, pointToModules);
    return asWorkspace(clone);
  };
  const [one, two, colleague] = [machine(), machine(), machine()];
  const agent = scriptedAgent({
    coder: [{ run: 'sed -i s/oldLog/log/ "libs/$RALPH_PROJECT/src/index.js"' }],
    'Address the review by writer/coder': [{ run: `echo "// Greets." >> ${fileOf('core-2')}` }],
    'Merge origin/main/coder': [
      { run: `sed -i '/^=======/,/^>>>>>>>/d; /^<<<<<<</d; s/oldLog/log/' ${fileOf('pay-2')}` },
    ],
  });

  async function ralph(where: Workspace, ...args: string[]): Promise<string> {
    const { exitCode, all } = await where.ralph(args);
    assert.equal(exitCode, 0, String(all));
    return String(all);
  }
  const work = (where: Workspace, owner?: string, ...flags: string[]): Promise<string> => {
    const plan = `--plan=${FOLDER}${owner ? `/for-${owner}.md` : ''}`;
    return ralph(where, 'run', plan, '--pr', `--agent-command=${agent.command}`, ...flags);
  };
  const pull = (where: Workspace): void => {
    where.git('switch', '-q', 'main');
    where.git('pull', '-q');
  };
  async function due(): Promise<string[]> {
    pull(colleague);
    return [...(await ralph(colleague, 'ci', 'plans', '--pr')).matchAll(/for-(\w+)\.md/g)].map(([, name]) => `${name}`);
  }
  const requestOf = async (owner: string): Promise<{ number: number; head: { ref: string } }> =>
    (await hub.as('team', 'GET /pulls')).find(({ title }: { title: string }) => title.includes(`for-${owner}`));

  /** Merged into main as that is now, it passes every test, leaves nothing of its owner's, and touches nobody else's. */
  async function passesAlone(owner: string): Promise<void> {
    pull(colleague);
    colleague.git('merge', '--squash', `origin/${(await requestOf(owner)).head.ref}`);
    const { exitCode, all } = await colleague.nx(['run-many', '--targets=test', '--skip-nx-cache']);
    assert.equal(exitCode, 0, String(all));
    const touched = colleague.git('diff', '--cached', '--name-only', '--', 'libs').split('\n');
    assert.deepEqual([...new Set(touched.map((path) => /^libs\/(\w+)/.exec(path)?.[1]))], [owner]);
    assert.throws(() => colleague.git('grep', 'oldLog', '--', `libs/${owner}-*`), { status: 1 });
    colleague.git('reset', '-q', '--hard');
  }
  async function merge(owner: string): Promise<void> {
    await passesAlone(owner);
    await squashMerge(service, (await requestOf(owner)).number);
  }

  const campaign = [
    ...['campaign', 'Replace oldLog in {project}', '--split=owners'],
    '--measure=git grep -w oldLog -- {projectRoot} | wc -l',
    "--codemod=sed -i 's/oldLog(/log(/' {projectRoot}/src/index.js",
  ];
  assert.match(await ralph(one, ...campaign), /The 4 plans[^]*30 projects remain/);
  one.commit('Plan the campaign');
  one.git('push', '-q');
  assert.deepEqual(await due(), ['core', 'pay', 'shop']);

  await work(one, undefined, '--max-phases=1');
  assert.equal(one.git('branch', '--show-current'), 'main');
  pull(two);
  await Promise.all([work(one, 'core'), work(two, 'pay').then(() => work(two, 'shop'))]);
  for (const owner of ['core', 'pay', 'shop']) await passesAlone(owner);
  assert.deepEqual(await due(), []);

  const review = { event: 'REQUEST_CHANGES', body: 'Say what core-2 does.' };
  await hub.as('writer', `POST /pulls/${(await requestOf('core')).number}/reviews`, review);
  await merge('shop');
  assert.deepEqual(await due(), ['core']);
  await ralph(one, 'feedback', `--plan=${FOLDER}/for-core.md`);
  await work(one, 'core');
  await merge('core');

  const edits = ['pay-1', 'pay-2'].map((name) => [fileOf(name), `${sourceOf(name, `${name}, hello`)}\n`]);
  pull(colleague);
  colleague.commit('Say hello', Object.fromEntries(edits));
  colleague.git('push', '-q');
  assert.deepEqual(await due(), ['pay', 'web']);
  pull(two);
  await work(two);
  assert.equal(two.git('branch', '--show-current'), 'main');
  await merge('web');
  await merge('pay');

  assert.deepEqual(await due(), []);
  assert.match(await ralph(colleague, 'status'), /30 merged\n +measure: 30 at first, 0 on the base/);
  assert.match(await ralph(colleague, ...campaign), /No project remains/);
  for (const name of ['pay-1', 'pay-2']) assert.match(colleague.read(fileOf(name)), /^(?=.*hello).*out\.log/m);
  await hub.close();

  const calls = agent.calls().map(({ role, env }) => `${role} ${env.RALPH_PHASE_TITLE?.split(' ')[0]}`);
  const closing = ['architect Final', 'deslop Deslop'];
  const expected = [
    'reviewer core-0',
    ...[...HARD, 'Address'].flatMap((name) => [`coder ${name}`, `reviewer ${name}`]),
    'coder Merge',
    // Each plan closes once, and two of them again.
    ...Array.from({ length: 6 }, () => closing).flat(),
  ];
  assert.deepEqual(calls.sort(), expected.sort());
  return start;
}
