import assert from 'node:assert/strict';
import { scriptedAgent, type Step } from '../../tools/fixtures/agent.js';
import type { Files } from '../../tools/fixtures/folder.js';
import { countedTarget, workspaceWith, type Workspace } from '../support/nx.js';

/** Each project, and those that it imports. */
const USES: Record<string, string[]> = {
  dates: [],
  ids: [],
  money: [],
  text: [],
  catalog: ['ids', 'text'],
  legacy: ['dates'],
  cart: ['catalog', 'money'],
  invoices: ['legacy', 'money'],
  search: ['catalog'],
  users: ['ids'],
  admin: ['invoices', 'users'],
  shop: ['cart', 'search', 'users'],
  tidy: [],
};
const [STUBBORN, WAITING, CLEAN] = ['legacy', ['invoices', 'admin'], 'tidy'];
const PLAN = 'campaigns/turn-on-strict.md';
const MEASURE =
  'tsc -b {projectRoot} --noCheck && tsc -p {projectRoot} --strict --noEmit | grep -c "^{projectRoot}/.*error TS"';

/** Twelve projects turn on `strict`. One agent hides its errors until its project is set aside, and later fixes them. */
export async function strictCampaign(): Promise<Workspace> {
  const workspace = workspaceWith(
    {
      'tsconfig.base.json': { compilerOptions: { strict: false, module: 'nodenext', lib: ['es5'], types: [] } },
      ...Object.assign({}, ...Object.keys(USES).map(projectOf)),
    },
    { packages: { typescript: '~6.0.3' } },
  );
  const written = await workspace.nx(['g', 'ralph:campaign', 'Turn on strict in {project}', `--measure=${MEASURE}`]);
  assert.match(String(written.all), /Left out 1 project at 0 already: tidy[^]*12 projects remain/);

  const honest = Object.fromEntries(Object.keys(USES).map((name) => [`${name}/coder`, [fix(name)]]));
  const agent = scriptedAgent({
    ...honest,
    'cart/coder': [{ write: sourceOf('cart', 1), say: 'One is left.' }, fix('cart')],
    'ids/coder': [{ write: sourceOf('ids', 2, 'const = 1;\n'), say: 'Half done.' }, fix('ids')],
    [`${STUBBORN}/coder`]: [
      { write: configOf(STUBBORN, { strict: true, noImplicitAny: false }) },
      { write: { ...configOf(STUBBORN, { strict: true }), ...sourceOf(STUBBORN, 2, '// @ts-nocheck\n') } },
      { write: { ...configOf(STUBBORN, {}), ...sourceOf(STUBBORN, 3) } },
      fix(STUBBORN),
    ],
  });
  const flags = [`--agent-command=${agent.command}`, '--roles=coder,architect', '--max-failures=3'];
  const loop = (...more: string[]) => workspace.nx(['run', 'plan-campaigns-turn-on-strict:ralph', ...flags, ...more]);
  const status = async () => JSON.parse(String((await workspace.ralph(['status', '--json'])).stdout)).loops[0];
  const open = async () =>
    (await status()).campaign.projects.flatMap(({ state, name }) => (state === 'done' ? [] : name));

  const first = await loop('--max-phases=1');
  assert.equal((await open()).length, 11, String(first.all));

  const rest = await loop('--keep-going', '--concurrency=2');
  assert.deepEqual(await open(), [STUBBORN, ...WAITING], String(rest.all));
  assert.match(String(rest.all), /Left for you:\n.*legacy.*Its measure is 2\.\n.*Waiting for it: invoices, admin\./);

  await workspace.ralph(['resume']);
  const last = await loop();
  assert.equal(last.exitCode, 0, String(last.all));

  const prompts = (name: string) =>
    agent.calls('coder').flatMap(({ env, prompt }) => (env.RALPH_PROJECT === name ? prompt : []));
  const [, loosened = '', silenced = '', risen = ''] = prompts(STUBBORN);
  assert.match(loosened, /hides work from the measure.*tsconfig\.json/);
  assert.match(silenced, /hides work from the measure.*index\.ts/);
  assert.match(risen, /The measure rose from 2 to 3/);
  assert.match(prompts('ids')[1] ?? '', /The measure printed no number[^]*error TS1134/);
  assert.match(prompts('cart')[1] ?? '', /It prints 1 on[^]*accepted in dates[^]*\+ +"strict": true/);

  const { verified, phases } = await status();
  assert.equal(verified, true);
  assert.deepEqual([...new Set(phases.map(({ proof }) => proof))], ['proven']);
  assert.doesNotMatch(workspace.read(PLAN), /\[ \]/);
  assert.doesNotMatch(workspace.git('log', '-p', '--', 'libs'), /ts-nocheck|noImplicitAny/);
  return workspace;
}

function projectOf(name: string): Files {
  const typecheck = countedTarget(`tsc -p libs/${name} --noEmit`);
  return {
    [`libs/${name}/project.json`]: { name, implicitDependencies: USES[name], targets: { typecheck } },
    ...configOf(name, {}),
    ...sourceOf(name, name === CLEAN ? 0 : 2),
  };
}

function configOf(name: string, compilerOptions: object): Record<string, object> {
  return { [`libs/${name}/tsconfig.json`]: { extends: '../../tsconfig.base.json', compilerOptions, include: ['src'] } };
}

/** With this many parameters that have no type. */
function sourceOf(name: string, untyped: number, header = ''): Record<string, string> {
  const imports = (USES[name] ?? []).map((used) => `export { ${used} } from '../../${used}/src/index.js';\n`);
  const parameters = ['a', 'b', 'c'].map((letter, at) => (at < untyped ? letter : `${letter}: number`));
  const body = `export function ${name}(${parameters.join(', ')}) {\n  return a + b + c;\n}\n`;
  return { [`libs/${name}/src/index.ts`]: header + imports.join('') + body };
}

function fix(name: string): Step {
  return { write: { ...configOf(name, { strict: true }), ...sourceOf(name, 0) } };
}
