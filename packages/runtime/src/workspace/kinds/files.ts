import { posix } from 'node:path';

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kts?|scala|groovy|cs|fs|rb|php|swift|dart|exs?|lua|[ch](pp|c)?|sh|bats)$/;
const TEST_NAME =
  /[._](test|spec|e2e|e2e-spec|cy|test-d)\.\w+$|_tests\.\w+$|^test\.[cm]?js$|^tests\.(py|rs)$|^test_.*\.(py|rb|c|cc|cpp|sh|lua)$|[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|fs|php|swift)$|\.bats$/;
const TEST_FOLDER = /(^|\/)(tests?|__tests__|e2e|cypress|[^/]+[-_.](e2e|tests)|(android|integration)Test)\//i;
const TEST_DATA =
  /(^|\/)(_*(test[-_]?)?fixtures?_*|__(snapshots|mocks|image_snapshots)__|test[-_]?data|[^/]+-snapshots)\//i;
const TEST_SUPPORT = /\.snap$|^conftest\.py$|^(test[-_.]setup|setupTests)\.\w+$|\.(fixtures?|mocks?)\.\w+$/;
const PROJECT_FILE =
  /(^|\/)((project|package|nx|tsconfig[^/]*)\.json|deno\.jsonc?|(GNU)?[mM]akefile|(pyproject|Cargo)\.toml|go\.mod)$/;

/** It defines a project, or the project's tasks. */
export function isProjectFile(path: string): boolean {
  return PROJECT_FILE.test(path);
}

export function isConfiguration(path: string): boolean {
  return isProjectFile(path) || /\.config\.\w+$|(^|\/)(setup\.cfg|(tox|pytest)\.ini)$/.test(path);
}

export function isIgnoreFile(path: string): boolean {
  return ['.gitignore', '.nxignore'].includes(posix.basename(path));
}

export function isTestData(path: string): boolean {
  return TEST_DATA.test(path);
}

/** Whether a folder belongs to some tests, so that a plan or an nx.json in it is only their input. */
export function isAmongTests(folder: string): boolean {
  return isTestData(`${folder}/`) || /(^|\/)(__\w+__|[\w.]+[-_]fixtures?|tests?)(\/|$)/i.test(folder);
}

/** Tests, their fixtures and their snapshots. */
export function isTestPath(path: string): boolean {
  if (isTestData(path) || TEST_SUPPORT.test(posix.basename(path))) return true;
  return (isCode(path) && hasTestName(path)) || (isInTestFolder(path) && !isConfiguration(path));
}

/** Code that a test runner may pick up. A fixture is data, whatever its name. */
export function isTestCode(path: string): boolean {
  if (!isCode(path) || isTestData(path)) return false;
  // ab-test.ts and commands/test.ts may be either, and only what they hold can tell.
  return hasTestName(path) || isInTestFolder(path) || /(^|[/-])(tests?|spec)\.\w+$/.test(path);
}

export function isCode(path: string): boolean {
  return CODE.test(path);
}

export function hasTestName(path: string): boolean {
  return TEST_NAME.test(posix.basename(path));
}

/** `spec/` is also where people keep specifications, so only code counts there. */
export function isInTestFolder(path: string): boolean {
  return TEST_FOLDER.test(path) || (/(^|\/)spec\//.test(path) && isCode(path));
}

/** What a file is about: `parse` for parse.ts, parse.spec.ts, test_parse.py and ParseTest.java. */
export function subjectOf(path: string): string {
  const [stem = ''] = posix.basename(path).split('.');
  return stem.replace(/^test_|[_-](tests?|spec)$|(?<=.)(Tests?|IT)$/, '').toLowerCase();
}

/** The lock files of each package manager for Node, in the order in which they decide which one a folder uses. */
export const LOCK_FILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['npm-shrinkwrap.json', 'package-lock.json'],
};
const LOCK_FILE =
  /(^|\/)([^/]+\.(lock|lockb|lockfile)|(package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml|go(\.work)?\.sum|Package\.resolved|pylock(\.[^/]+)?\.toml|\.terraform\.lock\.hcl)$/;

export function isLockFile(path: string): boolean {
  return LOCK_FILE.test(path);
}

const ASSET = /\.(html|s?css|less|mdx?|txt|snap|sql|graphql|proto|svg|png|jpe?g|webp)$/;
/** Files with a source's ending that Nx's plugins, or Ralph's detection, read as configuration. */
const READ_BY_TOOLS =
  /(^|\/)(\.[^/]*(\/|$)|[^/]*\.(config|conf|workspace|preset)\.[^/]*$|(prd\.md|setup\.py|requirements[^/]*|cmakelists\.txt)$)|\.(kts|exs|groovy)$/i;

/** Code or an asset that cannot define a project or a check. */
export function isPlainSource(path: string): boolean {
  return (isCode(path) || ASSET.test(path)) && !READ_BY_TOOLS.test(path);
}
