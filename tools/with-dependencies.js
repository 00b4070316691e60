// Runs a TypeScript tool, on a fresh clone too. It is JavaScript because nothing may be installed yet.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (!existsSync('node_modules/tsx')) {
  const { status } = spawnSync('npm ci --ignore-scripts', { shell: true, stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
const { status } = spawnSync(process.execPath, ['--import', 'tsx', ...process.argv.slice(2)], { stdio: 'inherit' });
process.exit(status ?? 1);
