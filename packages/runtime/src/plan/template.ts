import { Refusal, type Entry } from './reading.js';

const BLANKS = {
  first: '<First phase>',
  second: '<Second phase>',
  work: '<what to build>',
  criterion: '<how to tell that it works>',
};

export const VERIFICATION = `## Verification

- Every phase works as the plan describes it
- All tests pass
`;

export function template(name: string): string {
  return `# ${name}

<!-- Say here what the work is for. Every prompt includes this text, comments aside. -->

## Phases

<!--
One box is one phase: small enough for one sitting, and committed once its checks pass.
Replace the parts in angle brackets. Bullets beneath a phase are its criteria, except these:

   - verify: node scripts/smoke.js     a command that must pass
   - files: src/a.ts, src/b.ts         files that must exist
   - depends on: 1                     phases that come first
   - tier: thorough                    low, standard or thorough
-->

1. [ ] ${BLANKS.first}: ${BLANKS.work}
   - ${BLANKS.criterion}
2. [ ] ${BLANKS.second}: ${BLANKS.work}

${VERIFICATION}`;
}

/** No agent is ever sent to work on what the template left to fill in. */
export function refusePlaceholders(entries: readonly Entry[]): void {
  const blanks = new Set(Object.values(BLANKS));
  for (const { title, description, criteria = [], line } of entries.map(({ content }) => content)) {
    const blank = [title, description, ...criteria].find((text) => blanks.has(text));
    if (!blank) continue;
    throw new Refusal(
      line,
      `this phase still holds the template's placeholder ${blank}`,
      'Edit the plan: replace the placeholders with your own phases, or delete them. Then run again.',
    );
  }
}
