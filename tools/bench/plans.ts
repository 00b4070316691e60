/** How reading a plan scales, and how fast input past the limits is refused. Exits 1 where a target is missed. */
import { availableParallelism, cpus, loadavg } from 'node:os';
import { RalphError } from '../../packages/runtime/src/errors.js';
import { markPhase } from '../../packages/runtime/src/plan/mark.js';
import { parsePlan } from '../../packages/runtime/src/plan/read.js';

const MOST_RATIO = 12;
const SLOWEST_REFUSAL = 1000;
const ROUNDS = 9;

const numbers = (length: number): number[] => Array.from({ length }, (_, index) => index + 1);

function markdown(phases: number): string {
  const phase = (n: number): string =>
    `${n}. [ ] Bed ${n}: water it\n   - a wet bed is skipped\n   - depends on: ${n > 1 ? n - 1 : 'none'}\n`;
  return `# Greenhouse\n\n## Phases\n\n${numbers(phases).map(phase).join('')}`;
}

function json(phases: number): string {
  const stories = numbers(phases).map((n) => ({
    id: `US-${n}`,
    title: `Bed ${n}`,
    acceptance: ['a wet bed is skipped'],
    dependsOn: n > 1 ? [`US-${n - 1}`] : [],
    passes: false,
  }));
  return JSON.stringify({ stories }, null, 2);
}

function table(phases: number): string {
  const rows = numbers(phases).map((n) => `| B${n} | Bed ${n} | todo | ${n > 1 ? `B${n - 1}` : '-'} |\n`);
  return `| ID | Task | Status | Depends on |\n|-|-|-|-|\n${rows.join('')}`;
}

function yaml(phases: number): string {
  const task = (n: number): string =>
    `  - id: B${n}\n    title: Bed ${n}\n    dependsOn: [${n > 1 ? `B${n - 1}` : ''}]\n    completed: false\n`;
  return `tasks:\n${numbers(phases).map(task).join('')}`;
}

function roadmap(phases: number): string {
  const parts = numbers(phases / 10);
  const details = (part: number): string =>
    `\n## Phase ${part}: Row ${part}\n\nWater it.\n\n${numbers(10)
      .map((n) => `- [ ] Bed ${part}/${n}\n`)
      .join('')}`;
  return `${parts.map((part) => `- [ ] Phase ${part}: Row ${part}\n`).join('')}${parts.map(details).join('')}`;
}

/** Only YAML is told by the file's name. */
const pathOf = (name: string): string => (name.includes('YAML') ? 'plan.yaml' : 'plan');

const OVERSIZED: Record<string, () => string> = {
  '20,001 phases, Markdown': () => markdown(20_001),
  '20,001 phases, JSON': () => json(20_001),
  '20,001 phases, table': () => table(20_001),
  '20,001 phases, YAML': () => yaml(20_001),
  '290,000 phases under one bullet': () => `- All\n${'  - [ ] a\n'.repeat(290_000)}`,
  '290,000 headings': () => '## [ ] a\n'.repeat(290_000),
  '4,000,000 JSON values': () => `[${'1,'.repeat(4_000_000)}]`,
  '11 MB': () => 'a'.repeat(11 * 1024 * 1024),
  '1,000,000 lines': () => '- [ ] a\n'.repeat(1_000_000),
  'lists 3,000 deep': () => numbers(3000).reduce((text, n) => `${text}${'  '.repeat(n - 1)}- [ ] a\n`, ''),
  'lists 1,000,000 deep on one line': () => `${'- '.repeat(1_000_000)}a`,
  'quotes 1,000,000 deep': () => '>'.repeat(1_000_000),
  'arrays 1,000,000 deep': () => `{"tasks":${'['.repeat(1_000_000)}`,
};

/** Milliseconds on the clock, so it needs an idle machine. CPU time would add up the collector's parallel threads. */
function time(work: () => unknown, times = 1): number {
  const start = performance.now();
  for (let done = 0; done < times; done++) work();
  return (performance.now() - start) / times;
}

function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? NaN;
}

function report(line: string, isMet: boolean): void {
  console.log(isMet ? line : `${line}  MISSED`);
  if (!isMet) process.exitCode = 1;
}

function refuse(bytes: Buffer, path: string): void {
  try {
    parsePlan(bytes, path);
  } catch (error) {
    if (error instanceof RalphError) return;
    throw error;
  }
  throw new Error('An oversized plan was accepted.');
}

console.log(
  `${cpus()[0]?.model}, ${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}, Node ${process.version}`,
);
for (const [format, write] of Object.entries({
  Markdown: markdown,
  JSON: json,
  Table: table,
  Roadmap: roadmap,
  YAML: yaml,
})) {
  const [small, large] = [Buffer.from(write(1000)), Buffer.from(write(10_000))];
  // The sizes take turns, and ten small reads stand against one large, so that other load falls on both alike.
  const rounds = numbers(ROUNDS).map(() => ({
    small: time(() => parsePlan(small, pathOf(format)), 10),
    large: time(() => parsePlan(large, pathOf(format))),
  }));
  const [few, many] = [median(rounds.map((round) => round.small)), median(rounds.map((round) => round.large))];
  const plan = parsePlan(large, pathOf(format));
  const tick = time(() => markPhase(plan, plan.phases.at(-1)?.key ?? '', 'done'), ROUNDS);
  report(
    `${format}: 1,000 phases ${few.toFixed(1)} ms, 10,000 phases ${many.toFixed(1)} ms, ` +
      `ratio ${(many / few).toFixed(1)}; one tick in 10,000 ${tick.toFixed(1)} ms`,
    many / few <= MOST_RATIO,
  );
}
for (const [name, write] of Object.entries(OVERSIZED)) {
  const bytes = Buffer.from(write());
  const took = time(() => refuse(bytes, pathOf(name)));
  report(`Refused ${name}: ${took.toFixed(0)} ms`, took <= SLOWEST_REFUSAL);
}
