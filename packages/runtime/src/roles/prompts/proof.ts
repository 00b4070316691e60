import { brokenText, proofLines, type Grade, type Proof } from '../../proof.js';
import type { PhaseHistory } from '../../record/progress.generated.js';
import { clip, oneLine } from '../../text/words.js';
import { bullets, fenced, listSection, section } from './sections.js';

const WHAT_TO_JUDGE: Record<Grade, string | undefined> = {
  proven: undefined,
  'changed-expectations':
    'Rule on each expectation that no longer holds, in a line that begins with its number: `1: the reason in the phase`, or ' +
    '`2-5: …` for several. A renamed module or a mock that lacked a method is a reason. Reject a change of behaviour that ' +
    'the phase does not ask for. An approval counts only with a ruling on each.',
  unproven: 'The passing checks say nothing about this change, so judge from the code whether it does what is asked.',
};

export function testsRequest(criteria: readonly string[]): string | false {
  const lines = criteria.map((text, at) => `${at + 1}: (the test for "${oneLine(text, 60)}")`);
  return (
    criteria.length > 0 &&
    'When you finish, give the title of the test that shows each criterion, or `none` and why there can be none. ' +
      `Ralph checks that each test ran and passed.\n\n${fenced(['<tests>', ...lines, '</tests>'].join('\n'))}`
  );
}

export function proofSection(proof: Proof | undefined): string {
  if (!proof) return '';
  return section(
    'What the tests show',
    bullets(proofLines({ ...proof, broken: [] })),
    proof.broken?.map((broken, at) => `${at + 1}. ${clip(brokenText(broken), 1000)}`).join('\n'),
    WHAT_TO_JUDGE[proof.grade],
    Boolean(proof.mutants?.survived) &&
      'A mutant is a small fault that Ralph put in. No test failed with one that survived.',
    proof.hints && 'Hints come from patterns, and are often harmless.',
  );
}

/** The numbers of the changed expectations on which a reply gives no ruling. */
export function unruledIn(reply: string, proof: Proof | undefined): number[] {
  const rulings = [...reply.matchAll(/^[ \t*#-]*(\d[\d, –-]{0,200})\**[:.)]\**[ \t]+\S/gm)];
  const ranges = rulings.flatMap(([, list = '']) => list.split(',').map((range) => range.split(/[–-]/).map(Number)));
  const isRuled = (number: number): boolean => ranges.some(([from = 0, to = from]) => from <= number && number <= to);
  return (proof?.broken ?? []).map((_, at) => at + 1).filter((number) => !isRuled(number));
}

export function notProvenSection(phases: readonly PhaseHistory[]): string {
  const doubtful = phases.filter(({ done, proof }) => done && proof !== undefined && proof !== 'proven');
  return listSection(
    'Phases that are not proven',
    'Read these most closely. The tests do not show that an `unproven` phase works, and one with `changed-expectations` ' +
      'passes only because it edited existing checks.',
    doubtful.map(({ title, proof }) => `${title}: ${proof}`),
  );
}
