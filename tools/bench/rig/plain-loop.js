// The loop that a user would write by hand: node plain-loop.js AGENT ITERATIONS [PLAN CHECK...]
// With a plan it ticks the next phase, runs the check, and commits only what passes.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

const [agent, iterations, plan, ...check] = process.argv.slice(2);
const succeeds = (file, ...args) => spawnSync(file, args, { stdio: 'inherit' }).status === 0;

function verified() {
  const before = readFileSync(plan, 'utf8');
  writeFileSync(plan, before.replace('- [ ]', '- [x]'));
  if (succeeds(...check)) return true;
  writeFileSync(plan, before);
  return false;
}

for (let iteration = 1; iteration <= Number(iterations); iteration++) {
  spawnSync(agent, { input: 'Do the next phase.' });
  if (plan !== undefined && !verified()) continue;
  if (!succeeds('git', 'add', '-A') || !succeeds('git', 'commit', '-qm', `Iteration ${iteration}`)) process.exit(1);
}
