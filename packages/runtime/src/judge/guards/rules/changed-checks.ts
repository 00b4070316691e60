import { posix } from 'node:path';
import { RalphError } from '../../../errors.js';
import { pathsOf } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import { isRalphTarget } from '../../../checks/nx/ralph.js';
import type { Project, Survey } from '../../../checks/verifier.js';
import type { Finding, Rule } from '../rule.js';
import { isConfiguration } from '../../../workspace/kinds/files.js';

export const changedChecks: Rule = {
  name: 'changed-checks',
  liftable: true,
  judge({ before, after, files, workspace, holdsWork }) {
    if (after instanceof RalphError || after === before) return [];
    const weakened: string[] = [];
    const retired: string[] = [];

    for (const [name, definition] of before.checks) {
      if (after.checks.get(name) === definition) continue;
      const project = ownerOf(name, before);
      const heir = project && heirOf(project, before, after);
      const now = after.checks.get(project && heir ? heir.name + name.slice(project.name.length) : name);
      if (project && heir && now !== undefined && relative(now, heir) === relative(definition, project)) continue;
      // Its plan, from which Nx infers the target, follows a project only as the change lands.
      if (project && heir && heir.root !== project.root && now === undefined && isLoop(name, project)) continue;
      // A package's script is listed as `npm test (script test in packages/cart)`.
      const home = project && !heir ? project.root : /\(\w+ \S+ in (.+)\)$/.exec(name)?.[1];
      if (home !== undefined && !holdsWork(posix.join(workspace, home))) retired.push(name);
      else weakened.push(`${name} (${now === undefined ? 'removed' : 'redefined'})`);
    }

    const findings: Finding[] = [];
    if (weakened.length > 0) {
      findings.push({
        message: `The change alters ${count(weakened.length, 'check')}: ${listSome(weakened)}. Existing checks must stay as they are; new ones are welcome.`,
        files: pathsOf(files).filter(isConfiguration),
      });
    }
    if (retired.length > 0) findings.push({ note: `Checks went with their project: ${listSome(retired)}.` });
    return findings;
  },
};

/** A task is named `project:target`, and a script behind it `project:target (script lint)`. */
function ownerOf(check: string, { graph }: Survey): Project | undefined {
  // A script that a task calls is listed as `app:test (script unit)`.
  const task = check.replace(/ \(.*\)$/, '');
  return [...(graph?.values() ?? [])].find(
    ({ name, targets }) => task.startsWith(`${name}:`) && task.slice(name.length + 1) in targets,
  );
}

function isLoop(check: string, { name, targets }: Project): boolean {
  const target = check.slice(name.length + 1);
  return isRalphTarget(target, targets[target] ?? {});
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
