import { count } from '../../text/words.js';
import type { Example, Sample } from '../example.js';
import { bullets, fenced, section } from './sections.js';

/** `value` is what it prints on the accepted work, where that is known. */
export function measureSection(command: string | undefined, value: number | undefined): string {
  if (command === undefined) return '';
  const now = value === undefined ? 'prints a number' : `prints ${value} on the work that has been accepted so far`;
  return section(
    'The measure',
    `Ralph runs this command itself, at the workspace root. It ${now}:`,
    fenced(command),
    value === 0
      ? 'It must stay at 0, which alone does not show that the work above is done. If it is, claim it without a change.'
      : 'The phase is finished only at 0. Work that raises the number is refused. If you cannot reach 0 in this call, ' +
          'make no claim: work that passes the checks is kept, and you will be called again.',
    'Lower it by doing the work. Do not edit the measure, and hide nothing from it with settings, ignore files, ' +
      'suppression comments or moved files.',
  );
}

export function exampleSection(example: Example | undefined): string {
  if (!example) return '';
  const { project, patch, more, lessons = [] } = example;
  return section(
    'An example',
    `The same change was accepted in ${project}. Follow its approach where it fits.`,
    patch && fenced(patch),
    more > 0 && `It changed ${count(more, 'more file')}.`,
    lessons.length > 0 && `What was learnt there:\n\n${bullets(lessons)}`,
  );
}

export function generatorSection(output: string | undefined, codemod: string | undefined): string {
  return section(
    codemod ? 'The codemod' : 'The migration',
    output !== undefined &&
      (codemod
        ? `Ralph has run this command. Go on from what it changed, and do by hand what it left:\n${fenced(codemod)}`
        : "Ralph has run the migration's generator. Keep what it changed, and do not run it again."),
    output && `It printed:\n${fenced(output)}`,
  );
}

/** For the closing review of one change that was made in many projects, in place of a diff that nobody could read. */
export function sampleSection({ projects, outliers }: Sample): string {
  return section(
    'How to review this campaign',
    `The same change was made in ${count(projects, 'project')}, and each passed its checks. Do not read them all. ` +
      'Judge the approach by the example, then read these, where the work is largest or lies outside the projects:',
    bullets(outliers),
  );
}
