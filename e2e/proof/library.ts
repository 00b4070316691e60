import { scriptedAgent } from '../../tools/fixtures/agent.js';
import { runIn } from '../../tools/fixtures/loop.js';
import { generatedWorkspace, library } from '../support/generated.js';
import { playedIn, type Played } from './play.js';

const SOURCES = {
  'libs/tax/src/lib/tax.ts': 'export function tax(cents: number): number {\n  return cents / 4;\n}\n',
  'libs/tax/src/lib/tax.spec.ts':
    "import { tax } from './tax.js';\n\nit('is a quarter', () => {\n  expect(tax(8)).toBe(2);\n});\n",
  'libs/cart/src/lib/gross.ts':
    "import { tax } from '@shop/tax';\n\nexport const gross = (cents: number) => cents + tax(cents);\n",
};
const USE = 'npm pkg set dependencies.@shop/tax="*" --workspace=@shop/cart && npm install';
const BOUNDARY = `sed -i "s/sourceTag: '\\*',/sourceTag: 'type:tax', onlyDependOnLibsWithTags: [] }, { &/" eslint.config.mjs`;

/** In a workspace from Nx's generators: a new library, with its references, its tag and a lint boundary. */
export async function playNewLibrary(): Promise<Played> {
  const workspace = generatedWorkspace();
  workspace.git('init', '-q', '-b', 'main');
  workspace.commit('start', { 'libs/cart/PRD.md': '- [ ] Add tax\n- [ ] Later\n' });
  const write = Object.entries(SOURCES).map(([path, text]) => `cat > ${path} << 'END'\n${text}END`);
  const run = [
    'set -e',
    `npx nx g ${library('tax').join(' ')} --tags=type:tax`,
    ...write,
    USE,
    BOUNDARY,
    'git diff --stat eslint.config.mjs | grep -q .',
  ];
  const agent = scriptedAgent([{ run: run.join('\n') }]);
  return playedIn(
    await runIn(workspace, agent, { project: '@shop/cart', verifyCmd: [], maxIterations: 1 }),
    'a new library',
  );
}
