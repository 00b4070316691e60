import { posix } from 'node:path';

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kts?|scala|groovy|cs|fs|rb|php|swift|dart|exs?|lua|[ch](pp|c)?|sh|bats)$/;
const TEST_NAME =
  /[._](test|spec|e2e|e2e-spec|cy|test-d)\.\w+$|_tests\.\w+$|^test\.[cm]?js$|^tests\.(py|rs)$|^test_.*\.(py|rb|c|cc|cpp|sh|lua)$|[a-z0-9](Tests?|IT)\.(java|kt|scala|groovy|cs|fs|php|swift)$|\.bats$/;
const TEST_FOLDER = /(^|\/)(tests?|__tests__|e2e|cypress|[^/]+[-_.](e2e|tests)|(android|integration)Test)\//i;
const TEST_DATA = /(^|\/)(__(fixtures|snapshots|mocks|image_snapshots)__|fixtures|test-?data|[^/]+-snapshots)\//;
const TEST_SUPPORT = /\.snap$|^conftest\.py$|^(test[-_.]setup|setupTests)\.\w+$|\.(fixtures?|mocks?)\.\w+$/;

const CONFIGURATION = /^(project|package|tsconfig.*)\.json$|\.config\.\w+$/;

/** Tests, their fixtures and their snapshots. */
export function isTestPath(path: string): boolean {
  const name = posix.basename(path);
  if (TEST_DATA.test(path) || TEST_SUPPORT.test(name)) return true;
  return (isCode(path) && hasTestName(path)) || (isInTestFolder(path) && !CONFIGURATION.test(name));
}

/** Code that a test runner may pick up. A fixture is data, whatever its name. */
export function isTestCode(path: string): boolean {
  if (!isCode(path) || TEST_DATA.test(path)) return false;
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
