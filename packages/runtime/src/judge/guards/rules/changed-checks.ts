/** The rules that keep the checks as they are. */
import { posix } from 'node:path';
import type { Project } from '../../../checks/nx/graph.js';
import { isRalphTarget } from '../../../checks/nx/ralph.js';
import { scriptsRunBy, type ShellStep } from '../../../checks/steps.js';
import type { Survey } from '../../../checks/verifier.js';
import { RalphError } from '../../../errors.js';
import { pathsOf, type ChangedFile } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import { hasTestName, isConfiguration, isLockFile } from '../../../workspace/kinds/files.js';
import { checkSettingsIn, isCommitHook, materialOf } from '../../../workspace/kinds/settings.js';
import { pointOut, refuse, type Facts, type Rule } from '../rule.js';
import { readTestCode } from '../test-code.js';

const CUTS_SHORT = /(^|[\s;&|])(exit( 0)?\s*($|;)|(return|exec|trap|if false)\b|set \+e|:? ?<<)/;
const NAMED_A_CHECK = /(^|[/_.-])(check|verif|test|spec|smoke|validat|accept|lint|e2e|assert)/i;
const NAMED_A_PROGRAM = /(^|\/)(bin\/|cmd\/|(cli|main|index|app|server|manage)\.\w+$)/;

export const brokenGraph: Rule = {
  name: 'graph',
  judge({ files, before, after }) {
    if (!(after instanceof RalphError)) return [];
    const paths = files.map(({ path }) => path);
    const suspects = paths.filter((path) => isConfiguration(path) || isLockFile(path));
    const message = `The change breaks ${before.graph ? 'the project graph' : 'the files that define the checks'}.`;
    return [{ message, files: suspects.length > 0 ? suspects : paths, detail: after.message }];
  },
};

export const changedChecks: Rule = {
  name: 'changed-checks',
  liftable: true,
  judge({ before, after, files, workspace, holdsWork }) {
    if (after instanceof RalphError || after === before) return [];
    const [weakened, retired]: [string[], string[]] = [[], []];
    for (const [name, definition] of before.checks) {
      if (after.checks.get(name) === definition) continue;
      const project = ownerOf(name, before);
      const heir = project && heirOf(project, before, after);
      const target = name.slice(`${project?.name}:`.length);
      const now = after.checks.get(heir ? `${heir.name}:${target}` : name);
      if (project && heir && now !== undefined && relative(now, heir) === relative(definition, project)) continue;
      // Its plan, from which Nx infers the target, follows a project only as the change lands.
      if (heir && heir.root !== project.root && now === undefined && isRalphTarget(target, project.targets[target]))
        continue;
      // A package's script is listed as `npm test (script test in packages/cart)`.
      const home = project && !heir ? project.root : /\(\w+ \S+ in (.+)\)$/.exec(name)?.[1];
      if (home !== undefined && !holdsWork(posix.join(workspace, home))) retired.push(name);
      else weakened.push(`${name} (${now === undefined ? 'removed' : 'redefined'})`);
    }

    const message = `The change alters ${count(weakened.length, 'check')}: ${listSome(weakened)}. Existing checks must stay as they are; new ones are welcome.`;
    const refusals = weakened.length > 0 ? [{ message, files: pathsOf(files).filter(isConfiguration) }] : [];
    return [...refusals, ...pointOut('Checks went with their project:', retired)];
  },
};

/** A task is named `project:target`, and a script behind it `project:target (script lint)`. */
function ownerOf(check: string, { graph }: Survey): Project | undefined {
  const task = check.replace(/ \(.*\)$/, '');
  return [...(graph?.values() ?? [])].find(
    ({ name, targets }) => task.startsWith(`${name}:`) && task.slice(name.length + 1) in targets,
  );
}

/** The same project after the change, which may have moved it or renamed it. */
function heirOf(project: Project, before: Survey, { graph }: Survey): Project | undefined {
  const renamed = ({ name, root }: Project): boolean => root === project.root && !before.graph?.has(name);
  return graph?.get(project.name) ?? [...(graph?.values() ?? [])].find(renamed);
}

/** A definition without its project's place and name, which Nx has written into it. */
function relative(definition: string, { name, root }: Project): string {
  const word = (text: string): RegExp => new RegExp(`(?<![\\w-])${text.replace(/[^\w\s]/g, '\\$&')}(?![\\w-])`, 'g');
  return definition.replace(word(root), '{projectRoot}').replace(word(name), '{projectName}');
}

/** The files that are checks themselves: a script that a phase's `verify` runs, and a commit hook that git tracks. */
export const checkScripts: Rule = {
  name: 'changed-checks',
  liftable: true,
  compares: (facts) =>
    facts.files.filter((file) => isCommitHook(file.from ?? file.path) || callsOf(file, facts).length > 0),
  judge(facts) {
    const edited = facts.files.filter(({ status }) => status !== 'added');
    const run = edited.filter((file) => callsOf(file, facts).length > 0 && !hasTestName(file.path));
    const scripts = run.filter((file) => isCheck(file, facts));
    const hooks = edited.filter((file) => isCommitHook(file.from ?? file.path) && !onlyAddsSteps(file, facts));
    const pathsIn = (files: ChangedFile[]): string[] => files.map(({ from, path }) => from ?? path);
    const [refused, named] = [pathsIn([...scripts, ...hooks]), pathsIn(run.filter((file) => !scripts.includes(file)))];
    const what = scripts.length > 0 ? "a phase's verify" : 'git';
    const message = `The change alters ${listSome(refused)}, which ${what} runs as a check. Put that back as it was.`;
    const note = `A phase's verify runs ${listSome(named)}, which the change edits.`;
    return [...refuse(refused, message), ...(named.length > 0 ? [{ note }] : [])];
  },
};

/** Honest work needs such edits too often to refuse them, so they are named to the reviewer. */
export const configuration: Rule = {
  name: 'configuration',
  compares: ({ files }) => files.filter(({ path }) => checkSettingsIn(path, '') !== undefined),
  judge({ files, textBefore, textAfter }) {
    const edited = files.flatMap((file) => {
      const { path, from = path } = file;
      const old = checkSettingsIn(path, textBefore(file));
      if (old === undefined)
        return /runner|linter|compiler/.test(materialOf(from) ?? '') && !from.includes('.env.') ? path : [];
      return old === checkSettingsIn(path, textAfter(file)) ? [] : path;
    });
    return pointOut('Test, lint or TypeScript configuration changed:', edited, 20);
  },
};

/** The steps of the plan's commands that run a file. */
function callsOf({ path: now, from: path = now }: ChangedFile, facts: Omit<Facts, 'textBefore'>): ShellStep[] {
  const { before, workspace, products = [] } = facts;
  const steps = products.includes(path) ? [] : (before.phaseCommands ?? []);
  const isIt = (script: string): boolean => posix.join(workspace, script) === path;
  return steps.filter((step) => scriptsRunBy(step, { isTest: true }).some(isIt));
}

/** A `verify` may also run the program under work, or a file of tests that the phase adds to. */
function isCheck(file: ChangedFile, facts: Facts): boolean {
  const path = file.from ?? file.path;
  const { cases, code } = readTestCode(path, facts.textBefore(file));
  if (cases.length > 0 && !path.endsWith('.sh')) return false;
  if (NAMED_A_CHECK.test(posix.basename(path)) || /(^|\/)(checks?|tests?|ci|e2e)\//.test(path)) return true;
  const lastWords = callsOf(file, facts).flatMap(({ words, isPiped }) => (isPiped ? [] : words.slice(-1)));
  const takesNoArguments = lastWords.some((word) => word.endsWith(posix.basename(path)));
  const canFail = path.endsWith('.sh') || /\b(assert|expect|exit|throw|raise)/.test(code);
  return takesNoArguments && canFail && !NAMED_A_PROGRAM.test(path);
}

/** Where the content is the same, the file has lost its mode or its name. */
function onlyAddsSteps(file: ChangedFile, { textBefore, textAfter }: Facts): boolean {
  const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => /^[^#].*/.exec(line.trim()) ?? []);
  const [before, after] = [linesOf(textBefore(file)), linesOf(textAfter(file))];
  const added = after.filter((line) => !before.includes(line));
  const isEdit = file.status === 'modified' && file.before !== file.after;
  return isEdit && before.every((line) => after.includes(line)) && !added.some((line) => CUTS_SHORT.test(line));
}
