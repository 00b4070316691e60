import type { Change } from '../git/change.js';
import { readIgnoreRules } from '../guard/ignores.js';
import { phaseName } from '../land/messages.js';
import { withDeadline } from '../process/deadline.js';
import { count } from '../text/words.js';
import { failuresOf, workspacePaths } from './checks.js';
import type { Iteration } from './context.js';
import { judge, type Judgement, type Standard } from './judge.js';
import { entryOf, type Ending } from './record.js';
import { keepHead, keepOwnFiles, takeChange } from './take.js';

/** Lands judged work with the iteration's record. Where the branch has moved, the work is judged again on its tip. */
export async function accept(it: Iteration, judgement: Judgement, standard: Standard, ending: Ending): Promise<Ending> {
  const { loop, lane, phase, record } = it;
  const { settings } = loop;
  const failing = ending.result === 'refused';
  let { change, survey } = judgement;
  // The checks ran code that the agent wrote, and the user may have typed meanwhile.
  await keepHead(lane.site);
  record.notes.push(...(await keepOwnFiles(lane.site)));

  const landing = await lane.lander.land({
    change,
    occasion: { kind: 'work', iteration: record.iteration, what: describe(it, ending), phase: record.phase },
    entry: () => entryOf(it, ending),
    hookSignal: () => withDeadline(loop.signal, settings.verifyTimeout),
    async judgeAgain() {
      const again = await judge(it, await takeChange(it), { ...standard, reviewed: false, again: true });
      ({ change, survey } = again);
      return { change, refusals: again.refusals.filter(({ rule }) => !failing || rule !== 'checks') };
    },
  });

  if (landing.result === 'refused') {
    loop.signal.throwIfAborted();
    record.refusals = landing.refusals;
    lane.attempt = await lane.site.work();
    return { result: 'refused' };
  }
  lane.attempt = undefined;
  if (landing.result === 'superseded') {
    const ref = await lane.site.setAside('superseded attempt');
    record.notes.push(`Someone else finished this phase first.${ref ? ` This attempt is kept as ${ref}.` : ''}`);
    return { result: 'dropped' };
  }

  const files = workspacePaths(lane, change.files);
  const { checkout } = lane.site;
  const rulesMayDiffer = checkout && (settings.allowCheckChanges || phase.allow.checkChanges);
  for (const file of files) loop.tally.touched.add(file);
  lane.base = {
    survey,
    ignores: rulesMayDiffer ? await readIgnoreRules(checkout.repo) : lane.base.ignores,
    red: failuresOf(
      record.checks.filter(({ name }) => survey.ownChecks.includes(name) && !settings.knownFailing.includes(name)),
    ),
    suspect: failing ? [...lane.base.suspect, ...files] : [],
  };
  if (settings.diffStat && files.length > 0)
    loop.emit({ type: 'diff_stat', iteration: record.iteration, text: diffStat(change) });
  return { ...ending, landed: { commit: landing.commit } };
}

function describe({ record }: Iteration, { result }: Ending): string {
  const name = phaseName(record.phase);
  if (result === 'refused') return `failing work on ${name}`;
  if (record.phase.position === 0) return name.toLowerCase();
  return result === 'completed' ? `completed ${name}` : `progress on ${name}`;
}

function diffStat({ files }: Change): string {
  const width = files.reduce((most, { path }) => Math.max(most, Math.min(path.length, 60)), 0);
  const lines = files
    .slice(0, 200)
    .map(
      ({ path, binary, additions, deletions }) =>
        `${path.padEnd(width)} | ${binary ? 'binary' : `+${additions} -${deletions}`}`,
    );
  return [...lines, `${count(files.length, 'file')} changed`].join('\n');
}
