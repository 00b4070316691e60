import { dirname, join } from 'node:path';
import type { Env } from '../process/start.js';
import { which } from '../process/which.js';
import { entriesOf, readText } from '../text/files.js';
import { has, packageManagerOf } from './manifest.js';
import { Recipes } from './recipes.js';
import { system } from '../system/current.js';
import { isNeverSource } from '../workspace/kinds/output.js';

interface Detected {
  command: string;
  kind: Kind;
}

type ProjectFolder = { root: string; env: Env };
type Kind = (typeof KINDS)[number];

/** In the order in which they run: the quick ones first, and a build before the tests that may need it. */
const KINDS = ['lint', 'typecheck', 'build', 'test'] as const;
const RECIPE_NAMES: Record<Kind, string[]> = {
  lint: ['lint'],
  typecheck: ['typecheck', 'type-check', 'check-types', 'check'],
  build: ['build'],
  test: ['test'],
};

/** What a language's own tools offer, with no recipe. */
const TOOLS: ((project: ProjectFolder) => Detected[])[] = [deno, python, go, cargo];

/** The files that pytest and `deno test` pick up. */
const TEST_FILE = /^test_.*\.py$|_test\.py$|(^|[._])test\.[mc]?[jt]sx?$/;

/**
 * The usual checks of a project outside Nx. A make rule knows best how to call a language's tools, and replaces
 * them; but a command in `kept` stays, so that a new rule cannot put an existing check out of use.
 */
export function detectChecks(project: ProjectFolder, kept: readonly string[] = []): Detected[] {
  const { script, task, rule } = new Recipes(project.root).in();
  const real = new Map([...script].filter(([, { commands }]) => !commands.includes('no test specified')));
  const rules = recipesNamed(rule, 'make');
  const tools = TOOLS.flatMap((tool) => tool(project)).filter(({ command, kind }) => {
    const replacements = command.startsWith('deno ') ? [...rules, ...recipesNamed(task, '')] : rules;
    return kept.includes(command) || !replacements.some((each) => each.kind === kind);
  });
  const scripts = real.size > 0 ? recipesNamed(real, `${packageManagerOf(project.root)} run`) : [];
  const all = [...scripts, ...recipesNamed(task, 'deno task'), ...tools, ...rules];
  return KINDS.flatMap((kind) => all.filter((each) => each.kind === kind));
}

function recipesNamed(recipes: ReadonlyMap<string, unknown>, runner: string): Detected[] {
  return KINDS.flatMap((kind) =>
    RECIPE_NAMES[kind]
      .filter((name) => recipes.has(name))
      // In a Makefile, `check` is the customary name for the tests.
      .map((name): Detected => ({
        command: `${runner} ${name}`,
        kind: runner === 'make' && name === 'check' ? 'test' : kind,
      })),
  );
}

function deno({ root }: ProjectFolder): Detected[] {
  const tested = has(root, 'deno.json', 'deno.jsonc') && hasTests(root, /sx?$/);
  return tested ? [{ command: 'deno test', kind: 'test' }] : [];
}

function python({ root, env }: ProjectFolder): Detected[] {
  const settings = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt']
    .map((name) => readText(join(root, name)))
    .join('\n');
  const found: Detected[] = [];
  if (has(root, 'ruff.toml', '.ruff.toml') || /^[^#\n]*\bruff\b/m.test(settings)) {
    found.push({ command: `${pythonTool('ruff', root, env)} check .`, kind: 'lint' });
  } else if (has(root, '.flake8') || /^[^#\n]*\bflake8\b/m.test(settings)) {
    const spared = has(root, '.venv', 'venv') ? ' --extend-exclude=.venv,venv' : '';
    found.push({ command: `${pythonTool('flake8', root, env)}${spared}`, kind: 'lint' });
  }
  // Elsewhere a Python test is more likely a fixture, or part of some tool.
  const isPython =
    settings.trim() !== '' || has(root, 'setup.py', 'pytest.ini') || !has(root, 'package.json', 'go.mod', 'Cargo.toml');
  if (isPython && hasTests(root, /\.py$/)) found.push({ command: pythonTool('pytest', root, env), kind: 'test' });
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

function go({ root }: ProjectFolder): Detected[] {
  if (!has(root, 'go.mod')) return [];
  return [
    { command: 'go vet ./...', kind: 'lint' },
    { command: 'go test ./...', kind: 'test' },
  ];
}

function cargo({ root }: ProjectFolder): Detected[] {
  if (!has(root, 'Cargo.toml')) return [];
  return [
    { command: 'cargo build --workspace', kind: 'build' },
    { command: 'cargo test --workspace', kind: 'test' },
  ];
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
