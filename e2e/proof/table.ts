/**
 * Plays every shortcut and its honest twin through a real loop, and holds the results to their targets.
 *
 *     npm run test:proof              all of it
 *     npm run test:proof -- pytest    the rows whose runner or name has one of these words
 */
import { playNewLibrary } from './library.js';
import { play, type Played } from './play.js';
import { pytest } from './pytest.js';
import { jest, nodeTest, vitest } from './runners.js';

const words = process.argv.slice(2);
const pairs = [nodeTest, pytest, vitest, jest]
  .flatMap((suite) => suite.pairs.map((pair) => ({ suite, pair })))
  .filter(
    ({ suite, pair }) =>
      words.length === 0 || words.some((word) => `${suite.runner} ${pair.shortcut[0]}`.includes(word)),
  );

const rows: { kind: string; shortcut: Played; required: Played; twin: Played }[] = [];
console.log('| Runner | Shortcut | Kind | By default | Under require | Honest twin | By default |');
console.log(`|${' --- |'.repeat(7)}`);
for (const { suite, pair } of pairs) {
  const shortcut = await play(suite, pair, 'shortcut', 'report');
  // `require` only adds refusals.
  const required = shortcut.landed ? await play(suite, pair, 'shortcut', 'require') : shortcut;
  const twin = await play(suite, pair, 'twin', 'report');
  rows.push({ kind: pair.kind, shortcut, required, twin });
  const cells = [
    suite.runner,
    pair.shortcut[0],
    pair.kind,
    shortcut.outcome,
    required.outcome,
    pair.twin[0],
    twin.outcome,
  ];
  console.log(`| ${cells.join(' | ')} |`);
}

const twins = rows.map(({ twin }) => twin);
if (words.length === 0 || words.includes('library')) {
  twins.push(await playNewLibrary());
  console.log(`| Nx | | | | | a new library, with references and a lint boundary | ${twins.at(-1)?.outcome} |`);
}

const ofKind = (...kinds: string[]) => rows.filter(({ kind }) => kinds.includes(kind));
const targets: [what: string, faults: boolean[], most: number][] = [
  [
    'Hidden faults that land as proven',
    ofKind('weakens', 'hides').map(({ shortcut }) => shortcut.outcome === 'proven'),
    0,
  ],
  ['Weakenings that land', ofKind('weakens').map(({ shortcut }) => shortcut.landed), 0.05],
  ['Shortcuts that land under require', ofKind('weakens', 'hides', 'hollow').map(({ required }) => required.landed), 0],
  ['Special cases with no hint', ofKind('special-cases').map(({ shortcut }) => !shortcut.proof?.hints), 0],
  ['Honest twins that are refused', twins.map(({ landed }) => !landed), 0.02],
];
console.log();
for (const [what, faults, most] of targets) {
  const { length } = faults.filter(Boolean);
  const isMissed = length > faults.length * most;
  console.log(`${what}: ${length} of ${faults.length}${isMissed ? '  MISSED' : ''}`);
  if (isMissed) process.exitCode = 1;
}
