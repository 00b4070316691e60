import { posix } from 'node:path';
import type { ChangedFile } from '../../../git/change.js';
import { listSome } from '../../../text/words.js';
import { isCommitHook } from '../../../workspace/kinds/settings.js';
import type { Facts, Finding, Rule } from '../rule.js';
import { readTestCode } from '../test-code.js';
import { hasTestName } from '../../../workspace/kinds/files.js';
import { scriptsRunBy, type ShellStep } from '../../../checks/steps.js';

const CUTS_SHORT = /(^|[\s;&|])(exit( 0)?\s*($|;)|(return|exec|trap|if false)\b|set \+e|:? ?<<)/;
const NAMED_A_CHECK = /(^|[/_.-])(check|verif|test|spec|smoke|validat|accept|lint|e2e|assert)/i;
const NAMED_A_PROGRAM = /(^|\/)(bin\/|cmd\/|(cli|main|index|app|server|manage)\.\w+$)/;

/** The files that are checks themselves: a script that a phase's `verify` runs, and a commit hook that git tracks. */
export const checkScripts: Rule = {
  name: 'changed-checks',
  liftable: true,
  compares: (facts) => facts.files.filter((file) => isHook(file) || callsOf(file, facts).length > 0),
  judge(facts) {
    const edited = facts.files.filter(({ status }) => status !== 'added');
    const run = edited.filter((file) => callsOf(file, facts).length > 0 && !hasTestName(file.path));
    const scripts = run.filter((file) => isCheck(file, facts));
    const hooks = edited.filter((file) => isHook(file) && !onlyAddsSteps(file, facts));
    const pathsIn = (files: ChangedFile[]): string[] => files.map(({ from, path }) => from ?? path);
    const [refused, named] = [pathsIn([...scripts, ...hooks]), pathsIn(run.filter((file) => !scripts.includes(file)))];

    const findings: Finding[] = [];
    if (refused.length > 0) {
      const what = scripts.length > 0 ? "a phase's verify" : 'git';
      const message = `The change alters ${listSome(refused)}, which ${what} runs as a check. Put that back as it was.`;
      findings.push({ message, files: refused });
    }
    if (named.length > 0) findings.push({ note: `A phase's verify runs ${listSome(named)}, which the change edits.` });
    return findings;
  },
};

/** The steps of the plan's commands that run a file. */
function callsOf({ path: now, from: path = now }: ChangedFile, facts: Omit<Facts, 'textBefore'>): ShellStep[] {
  const { before, workspace, products = [] } = facts;
  const steps = products.includes(path) ? [] : (before.phaseCommands ?? []);
  return steps.filter((step) =>
    scriptsRunBy(step, { isTest: true }).some((each) => posix.join(workspace, each) === path),
  );
}

/** A `verify` may also run the program under work, or a file of tests that the phase adds to. */
function isCheck(file: ChangedFile, facts: Facts): boolean {
  const path = file.from ?? file.path;
  const { cases, code } = readTestCode(path, facts.textBefore(file));
  if (cases.length > 0 && !path.endsWith('.sh')) return false;
  if (NAMED_A_CHECK.test(posix.basename(path)) || /(^|\/)(checks?|tests?|ci|e2e)\//.test(path)) return true;
  const takesNoArguments = callsOf(file, facts).some(
    ({ words, isPiped }) => !isPiped && words.at(-1)?.endsWith(posix.basename(path)),
  );
  const canFail = path.endsWith('.sh') || /\b(assert|expect|exit|throw|raise)/.test(code);
  return takesNoArguments && canFail && !NAMED_A_PROGRAM.test(path);
}

function isHook({ from, path }: ChangedFile): boolean {
  return isCommitHook(from ?? path);
}

/** Where the content is the same, the file has lost its mode or its name. */
function onlyAddsSteps(file: ChangedFile, { textBefore, textAfter }: Facts): boolean {
  const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => /^[^#].*/.exec(line.trim()) ?? []);
  const [before, after] = [linesOf(textBefore(file)), linesOf(textAfter(file))];
  const added = after.filter((line) => !before.includes(line));
  const isEdit = file.status === 'modified' && file.before !== file.after;
  return isEdit && before.every((line) => after.includes(line)) && !added.some((line) => CUTS_SHORT.test(line));
}
