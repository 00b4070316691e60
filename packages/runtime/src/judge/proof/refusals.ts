import type { Refusal } from '../../events.js';
import { gapsOf, type Proof } from '../../proof.js';
import type { Failure } from './experiments.js';
import type { Findings } from './findings.js';
import { brokenIn, listed } from './grade.js';

/** What lifts a refusal: a line in the phase or, for work that has no phase, an option. */
const LIFTED_BY = {
  checkChanges: { phase: 'to add `allow: check changes` to the phase', run: 'to run with `--allow-check-changes`' },
  noProof: { phase: 'to add `allow: no proof` to the phase', run: 'to run with `--proof=report`' },
};

/** Whose work is judged: a phase's, other work of an agent's, or a branch that a person has put before `ralph check`. */
type Scope = 'phase' | 'run' | 'branch';

export function weakened({ weakened: failures, edited: files }: Findings, scope: Scope): Refusal {
  const checks = listed(failures.map(({ check }) => check));
  const message =
    `The change weakens a check. With ${listed(files)} as before, ${checks} fails on the new source. ` +
    'As edited, it passes on the old source and on the new, so it no longer tells the two apart.';
  const remedy =
    'Put the check back, and fix the source. If the behaviour is meant to change, assert the new behaviour, ' +
    'so that the test fails on the old source.';
  return { rule: 'proof', message, files, detail: asking('checkChanges', scope, ...shown(failures), remedy) };
}

export function skipped(names: readonly string[], { edited: files }: Findings, scope: Scope): Refusal {
  const message = `The change skips ${listed(names)}, which ran before. Every test must run, and pass.`;
  return { rule: 'skipped-tests', message, files, detail: asking('checkChanges', scope) };
}

export function unreviewed({ reason }: Proof, { oldChecks, edited: files }: Findings, scope: Scope): Refusal {
  const message = `The change alters what the checks expect, and no reviewer is there to confirm it (--proof=require). ${reason}`;
  const detail = asking('checkChanges', scope, ...shown(oldChecks.failed), 'Keep the old checks passing.');
  return { rule: 'proof', message, files, detail };
}

export function unproven(proof: Proof, scope: Scope): Refusal {
  const remedy = 'Add a test that asserts the new behaviour, and fails without the change.';
  const detail = asking('noProof', scope, ...gapsOf(proof), remedy);
  return { rule: 'proof', message: `The change is unproven (--proof=require). ${proof.reason}`, detail };
}

function shown(failures: readonly Failure[]): string[] {
  return brokenIn(failures)
    .slice(0, 20)
    .map(({ check, test = check, failures: lines = [] }) => `The old ${test} on the new source:\n${lines.join('\n')}`);
}

/** Some paragraphs, and a last one that says what lifts the refusal. */
function asking(allowance: keyof typeof LIFTED_BY, scope: Scope, ...paragraphs: string[]): string {
  const when = allowance === 'noProof' ? 'If no test can show this work' : 'If the work really needs this edit';
  const who = scope === 'branch' ? 'you need' : 'say that you are blocked, give the reason, and ask the user';
  return [...paragraphs, `${when}, ${who} ${LIFTED_BY[allowance][scope === 'branch' ? 'run' : scope]}.`].join('\n\n');
}
