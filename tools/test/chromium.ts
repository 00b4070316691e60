import { existsSync } from 'node:fs';
import { which } from '../../packages/runtime/src/process/which.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const ON_MACOS = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';

/** The browser for the `.browser.test.ts` files. npm cannot install one for every system. */
export function findChromium(env: NodeJS.ProcessEnv = process.env): string | undefined {
  return [env.CHROME_BIN, ...NAMES.map((name) => which(name, env)), ON_MACOS].find((path) => path && existsSync(path));
}
