import type { Refusal } from '../../events.js';
import { gapsOf, type Proof } from '../../proof.js';
import { brokenIn } from './broken.js';
import type { Failure } from './experiments.js';
import { listed } from './grade.js';

/** What lifts a refusal: a line in the phase or, for work that has no phase, an option. */
const LIFTED_BY = {
  checkChanges: { phase: 'to add `allow: check changes` to the phase', run: 'to run with `--allow-check-changes`' },
  noProof: { phase: 'to add `allow: no proof` to the phase', run: 'to run with `--proof=report`' },
};

/** Whose work is judged: a phase's, other work of an agent's, or a branch that a person has put before `ralph check`. */
export type Scope = 'phase' | 'run' | 'branch';

export function weakened(failures: readonly Failure[], files: string[], scope: Scope): Refusal {
  const checks = listed(failures.map(({ check }) => check));
  return {
    rule: 'proof',
    message:
      `The change weakens a check. With ${listed(files)} as before, ${checks} fails on the new source. ` +
      'As edited, it passes on the old source and on the new, so it no longer tells the two apart.',
    files,
    detail: paragraphs(
      ...shown(failures),
      'Put the check back, and fix the source. If the behaviour is meant to change, assert the new behaviour, ' +
        'so that the test fails on the old source.',
      ask('checkChanges', scope),
    ),
  };
}

export function skipped(names: readonly string[], files: string[], scope: Scope): Refusal {
  const message = `The change skips ${listed(names)}, which ran before. Every test must run, and pass.`;
  return { rule: 'skipped-tests', message, files, detail: ask('checkChanges', scope) };
}

export function unreviewed({ reason }: Proof, failures: readonly Failure[], files: string[], scope: Scope): Refusal {
  return {
    rule: 'proof',
    message: `The change alters what the checks expect, and no reviewer is there to confirm it (--proof=require). ${reason}`,
    files,
    detail: paragraphs(...shown(failures), 'Keep the old checks passing.', ask('checkChanges', scope)),
  };
}

export function unproven(proof: Proof, scope: Scope): Refusal {
  return {
    rule: 'proof',
    message: `The change is unproven (--proof=require). ${proof.reason}`,
    detail: paragraphs(
      ...gapsOf(proof),
      'Add a test that asserts the new behaviour, and fails without the change.',
      ask('noProof', scope),
    ),
  };
}

function shown(failures: readonly Failure[]): string[] {
  return brokenIn(failures)
    .slice(0, 20)
    .map(({ check, test = check, failures: lines = [] }) => `The old ${test} on the new source:\n${lines.join('\n')}`);
}

function ask(allowance: keyof typeof LIFTED_BY, scope: Scope): string {
  const when = allowance === 'noProof' ? 'If no test can show this work' : 'If the work really needs this edit';
  if (scope === 'branch') return `${when}, you need ${LIFTED_BY[allowance].run}.`;
  return `${when}, say that you are blocked, give the reason, and ask the user ${LIFTED_BY[allowance][scope]}.`;
}

function paragraphs(...parts: string[]): string {
  return parts.join('\n\n');
}
