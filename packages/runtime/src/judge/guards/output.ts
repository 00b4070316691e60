import { join, posix } from 'node:path';
import { entriesOf } from '../../text/folders.js';

const ALWAYS_OUTPUT =
  /^(node_modules|bower_components|__pycache__|site-packages|\.?venv.*|.*\.egg-info|_*generated_*|out-tsc|storybook-static|playwright-report|test-(results|output)|htmlcov|Pods|\.(?!github$|storybook$).+)$/;
const OFTEN_OUTPUT =
  /^(_?(dist|build|out|output|site)([-_.].*)?|target|obj|Debug|Release|coverage|te?mp|cache|logs?|reports?|artifacts|vendor|deps|env|gen|cmake-build-.*)$/;

/** Whether tools usually write this folder. Right under `src`, a `build` or a `cache` is somebody's module. */
export function isOutputFolder(path: string): boolean {
  const { dir, base } = posix.parse(path);
  return ALWAYS_OUTPUT.test(base) || (OFTEN_OUTPUT.test(base) && posix.basename(dir) !== 'src');
}

/** Whether a folder, from `root`, has any file outside the output folders in it. */
export function holdsWork(root: string, folder: string): boolean {
  return entriesOf(join(root, folder)).some((entry) => {
    const path = posix.join(folder, entry.name);
    if (entry.isDirectory()) return !isOutputFolder(path) && holdsWork(root, path);
    return !/^\.DS_Store$|\.(tsbuildinfo|log)$/.test(entry.name);
  });
}
