import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { which } from '../process/which.js';
import { system } from '../system/current.js';
import { entriesOf, readText } from '../text/files.js';
import { isNeverSource } from '../workspace/kinds/output.js';
import { has, packageManagerOf } from './manifest.js';
import { Recipes } from './recipes.js';
import type { Purpose } from './verifier.js';

type ProjectFolder = { root: string; env: Env; requireTests: boolean };
type Detected = [kind: Purpose, command: string];

/** In the order in which they run: the quick ones first, and a build before the tests that may need it. */
const RECIPE_NAMES: [Purpose, string[]][] = [
  ['lint', ['lint']],
  ['typecheck', ['typecheck', 'type-check', 'check-types', 'check']],
  ['build', ['build']],
  ['test', ['test']],
];

/** What a language's own tools offer with no recipe, where a project has this file. */
const TOOLS: [file: string, ...Detected][] = [
  ['go.mod', 'lint', 'go vet ./...'],
  ['go.mod', 'test', 'go test ./...'],
  ['Cargo.toml', 'build', 'cargo build --workspace'],
  ['Cargo.toml', 'test', 'cargo test --workspace'],
];

/** The files that pytest and `deno test` pick up. */
const TEST_FILE = /^test_.*\.py$|_test\.py$|(^|[._])test\.[mc]?[jt]sx?$/;

/**
 * The usual checks of a project outside Nx. A make rule knows best how to call a language's tools, and replaces
 * them; but a command in `kept` stays, so that a new rule cannot put an existing check out of use.
 */
export function detectChecks(project: ProjectFolder, kept: readonly string[] = []): string[] {
  const { root } = project;
  const { script, task, rule } = new Recipes(root).in();
  const real = new Map([...script].filter(([, { commands }]) => !commands.includes('no test specified')));
  const [rules, tasks] = [recipesNamed(rule, 'make'), recipesNamed(task, 'deno task')];
  const deno: Detected[] =
    has(root, 'deno.json', 'deno.jsonc') && hasTests(root, /sx?$/) ? [['test', 'deno test']] : [];
  const others = TOOLS.filter(([file]) => has(root, file)).map(([, ...check]) => check);
  const tools = [...deno, ...python(project), ...others].filter(([kind, command]) => {
    const replacements = command.startsWith('deno ') ? [...rules, ...tasks] : rules;
    return kept.includes(command) || !replacements.some(([other]) => other === kind);
  });
  const scripts = real.size > 0 ? recipesNamed(real, `${packageManagerOf(root)} run`) : [];
  const all = [...scripts, ...tasks, ...tools, ...rules].filter(([kind]) => project.requireTests || kind !== 'test');
  return RECIPE_NAMES.flatMap(([wanted]) => all.flatMap(([kind, command]) => (kind === wanted ? command : [])));
}

function recipesNamed(recipes: ReadonlyMap<string, unknown>, runner: string): Detected[] {
  return RECIPE_NAMES.flatMap(([kind, names]) => {
    const commands = names.filter((name) => recipes.has(name)).map((name) => `${runner} ${name}`);
    // In a Makefile, `check` is the customary name for the tests.
    return commands.map((command): Detected => [command === 'make check' ? 'test' : kind, command]);
  });
}

function python({ root, env }: ProjectFolder): Detected[] {
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt']
    .map((name) => readText(join(root, name)))
    .join('\n');
  const found: Detected[] = [];
  if (has(root, 'ruff.toml', '.ruff.toml') || /^[^#\n]*\bruff\b/m.test(settings)) {
    found.push(['lint', `${pythonTool('ruff', root, env)} check .`]);
  } else if (has(root, '.flake8') || /^[^#\n]*\bflake8\b/m.test(settings)) {
    const spared = has(root, '.venv', 'venv') ? ' --extend-exclude=.venv,venv' : '';
    found.push(['lint', `${pythonTool('flake8', root, env)}${spared}`]);
  }
  // Elsewhere a Python test is more likely a fixture, or part of some tool.
  const isPython =
    settings.trim() !== '' || has(root, 'setup.py', 'pytest.ini') || !has(root, 'package.json', 'go.mod', 'Cargo.toml');
  if (isPython && hasTests(root, /\.py$/)) found.push(['test', pythonTool('pytest', root, env)]);
  return found;
}

/** Prefers the project's own environment, and `python -m`, which lets tests import from the project's root. */
function pythonTool(tool: string, root: string, env: Env): string {
  if (has(root, 'uv.lock') && which('uv', env)) return `uv run python -m ${tool}`;
  if (has(root, 'poetry.lock') && which('poetry', env)) return `poetry run python -m ${tool}`;
  const local = ['.venv', 'venv']
    .map((folder) => join(folder, system.python.folder, system.python.file))
    .find((path) => has(root, path));
  if (local) return `${local} -m ${tool}`;
  const interpreter = system.python.onPath;
  const [program, python] = [which(tool, env), which(interpreter, env)];
  return program && dirname(program) !== dirname(python ?? '') ? tool : `${interpreter} -m ${tool}`;
}

const MAX_FOLDERS = 500;

/** Looks breadth first, and in folders named for tests before others, so that a huge tree costs little. */
function hasTests(root: string, ending: RegExp): boolean {
  const queue = [root];
  for (let looked = 0; looked < MAX_FOLDERS && queue.length > 0; looked++) {
    const folder = queue.shift() ?? root;
    for (const entry of entriesOf(folder)) {
      if (entry.isFile() && TEST_FILE.test(entry.name) && ending.test(entry.name)) return true;
      if (!entry.isDirectory() || isNeverSource(entry.name)) continue;
      queue[/^tests?$/.test(entry.name) ? 'unshift' : 'push'](join(folder, entry.name));
    }
  }
  return false;
}
