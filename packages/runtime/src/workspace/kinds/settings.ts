import { posix } from 'node:path';
import { jsonc } from '../../text/json.js';
import { hasTestName, isCode, isTestPath } from './files.js';

/**
 * Check material is whatever decides what a check accepts, as opposed to the source that it checks.
 * - `test`: code that a runner picks up.
 * - `support`: fixtures, snapshots, helpers and mocks.
 * - `runner`, `linter`, `compiler`: the configuration of one.
 * - `tooling`: hooks, package-manager settings, task definitions, and scripts that a check calls.
 */
export type Material = 'test' | 'support' | 'runner' | 'linter' | 'compiler' | 'tooling';

const HELPER =
  /(^|\/)(testing|mocks|test[-_]?(utils?|helpers?|support|setup)s?)(\/|\.\w+$)|\.(test[-_](utils?|helpers?)|stubs?|golden|approved\.\w+|ambr)(\.\w+)?$|(^|\/)setup[-_.]?(tests?|jest|vitest)\.\w+$/i;

/** Data that a test compares with, outside any folder for tests. */
const EXPECTED =
  /(^|[/._-])(expected|goldens?|snapshots|test[-_]?cases)[/._-]|\.(test|spec)\.\w+$|(^|\/)spec\/.*\.(json|csv)$/i;
const MAY_HELP = /setup|teardown|helper|util|support|assert|expect|matcher|harness|fake|factor/i;
const USES_RUNNER =
  /['"](vitest|@jest\/globals|chai|sinon|node:test|@testing-library\/[\w/-]+)['"]|^\s*(import|from) (pytest|unittest)\b|\b(jest\.\w+|expect\.extend|(before|after)(Each|All))\(/m;
const ASSERTS = /['"](node:)?assert(\/strict)?['"]/;
/** A shell has no runner to import, so its helpers are known by the verdicts that they give. */
const MAY_HELP_SHELL = /(^|\/)(test[-_]?)?(lib|common|functions)\.sh$/;
const SHELL_ASSERTS = /\bFAIL\b|\bnot ok\b|^(function )?(assert|expect)\w* *[({]/m;

const BY_NAME: readonly [Material, RegExp][] = [
  ['runner', /^(jest|vitest|vite|playwright|cypress|karma|ava|wdio)[.-](\w+\.)?(config|conf|preset|workspace|setup)\b/],
  ['runner', /^\.(mocharc|nycrc|c8rc|coveragerc|rspec|env\.test)|^(\.?pytest\.(ini|toml)|tox\.ini|phpunit\.xml.*)$/],
  ['runner', /^(conftest|(site|user)customize|noxfile|pytest)\.py$|^(nextest|bunfig)\.toml$/],
  ['linter', /^(eslint|stylelint|oxlint|prettier)\.(\w+\.)?config\.|^\.(eslint|stylelint|oxlint|prettier)(rc|ignore)/],
  ['linter', /^biome\.jsonc?$|^\.?(flake8|pylintrc|ruff\.toml|golangci\.\w+|clippy\.toml|rubocop\.yml)$/],
  ['compiler', /^[jt]sconfig.*\.json$|^\.?(mypy\.ini|pyrightconfig\.json)$|^babel\.config\.|^(\.\w+)?\.(swc|babel)rc/],
  ['tooling', /^\.(npmrc|yarnrc(\.yml)?|pnpmfile\.cjs|nxignore)$|^(nx|project)\.json$|^(GNU)?[mM]akefile$/],
];
/** The parts of pyproject.toml, setup.cfg and Cargo.toml that configure checks. */
export const CHECK_SECTIONS =
  /^\[(?:tool[.:]|workspace\.)?(?:pytest|ruff|mypy|pyright|pylint|flake8|coverage|lints).*(?:\r?\n(?!\[).*)*/gm;
/** The same for package.json and deno.json. */
export const CHECK_KEYS = /^(jest|mocha|ava|tap|c8|nyc|eslintConfig|prettier|babel|nx|lint|test|fmt|compilerOptions)$/;
const COMMIT_HOOK = /(^|\/)\.?(husky|git-?hooks)\/(pre-commit|prepare-commit-msg|commit-msg|pre-push)$/;
const OF_HOOKS =
  /(^|\/)(\.(husky|git-?hooks)\/|\.?(lefthook|pre-commit-config)\.ya?ml$|\.lintstagedrc|(lint-staged|commitlint)\.config\.)/;

/** Those parts as a text, of a file that configures checks among other things. Undefined for any other file. */
export function checkSettingsIn(path: string, text: string): string | undefined {
  if (/(^|\/)(pyproject\.toml|setup\.cfg|Cargo\.toml)$/.test(path))
    return (text.match(CHECK_SECTIONS) ?? []).join('').replace(/[\s,]/g, '');
  if (!/(^|\/)(package\.json|deno\.jsonc?)$/.test(path)) return undefined;
  return JSON.stringify(
    Object.entries(jsonc().parse(text) ?? {}).filter(([key]) => key !== 'nx' && CHECK_KEYS.test(key)),
  );
}

/** A script that git runs to accept a commit or a push. */
export function isCommitHook(path: string): boolean {
  return COMMIT_HOOK.test(path);
}

/** Any hook, or the settings of a tool that runs in one. No check runs it. */
export function isHook(path: string): boolean {
  return isCommitHook(path) || OF_HOOKS.test(path);
}

/** Undefined for source. `scripts` are the files that checks run, from the same folder as `path`. */
export function materialOf(path: string, scripts: ReadonlySet<string> = new Set()): Material | undefined {
  const name = posix.basename(path);
  const named = BY_NAME.find(([, pattern]) => pattern.test(name))?.[0];
  if (isCode(path) && hasTestName(path)) return 'test';
  if (named) return named;
  if (scripts.has(path) || isHook(path)) return 'tooling';
  const isExpected = !isCode(path) && !path.endsWith('.md') && EXPECTED.test(path);
  return isTestPath(path) || HELPER.test(path) || isExpected ? 'support' : undefined;
}

/** Whether code that lies among the source only serves the tests, going by its name and by what it uses. */
export function helpsTests(path: string, text: string): boolean {
  if (path.endsWith('.sh') && !isInProduct(path)) {
    const mayHelp = MAY_HELP.test(path) || MAY_HELP_SHELL.test(path);
    return /(^|\/)assert(s|ions)?\.sh$/.test(path) || (mayHelp && SHELL_ASSERTS.test(text));
  }
  return MAY_HELP.test(path) && (USES_RUNNER.test(text) || (ASSERTS.test(text) && !isInProduct(path)));
}

export function isInProduct(path: string): boolean {
  return /(^|\/)(src|lib|app)\//.test(path);
}

/** What Nx, Vite, Next.js, Compose, direnv, Flask and Wrangler load, such as `.env.test.local` and `.build.env`. */
export const ENV_FILE = /^\.env|\.env$|^\.flaskenv$|^\.dev\.vars/i;
const EXAMPLE = /[._-](examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|d\.ts)($|[._-])/;
const ASSIGNMENT = /^[ \t]*(?:#[ \t]*(?=[^\n:]{1,80}=))?(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*(?:=|: )[ \t]*(.*)/gm;

/** An environment file, but no example of one. */
export function isEnvFile(path: string): boolean {
  const name = posix.basename(path).toLowerCase();
  return ENV_FILE.test(name) && !EXAMPLE.test(name);
}

/** Those in comments too. */
export function assignmentsIn(text: string): [name: string, value: string][] {
  return [...text.matchAll(ASSIGNMENT)].map(([, name = '', rest = '']) => {
    const value = rest.slice(0, 4000);
    return [name, /^(["'])(.*?)\1/.exec(value)?.[2] ?? (value.split(' #', 1)[0] ?? '').trim()];
  });
}
