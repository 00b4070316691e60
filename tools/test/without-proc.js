// Puts /proc out of reach of Node, as on macOS: NODE_OPTIONS="--import=$PWD/tools/test/without-proc.js" npm test
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

for (const name of ['openSync', 'readFileSync', 'readdirSync', 'readlinkSync']) {
  const original = fs[name];
  const hidden = (path, ...rest) => original(String(path).startsWith('/proc') ? `/no${path}` : path, ...rest);
  fs[name] = Object.assign(hidden, original);
}
syncBuiltinESMExports();
