import { mutantText, type Proof } from '../../proof.js';

/** What more tests could add to a proof, one gap to a line. With none, a tester has nothing to do. */
export function gapsOf({ untested, criteria = [], unreached = [], mutants }: Proof): string[] {
  return [
    ...(untested ? ['No test fails without the change.'] : []),
    ...criteria.filter(({ status }) => status === 'missing').map(({ text }) => `No test for the criterion: ${text}`),
    ...unreached.map((place) => `No test runs ${place}`),
    ...(mutants?.survivors ?? []).map((mutant) => `No test failed with ${mutantText(mutant)}`),
  ];
}
