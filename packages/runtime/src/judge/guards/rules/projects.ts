import { posix } from 'node:path';
import { RalphError } from '../../../errors.js';
import { pathsOf } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import { projectOf } from '../../../checks/nx/graph.js';
import type { Project } from '../../../checks/verifier.js';
import type { Facts, Finding, Rule } from '../rule.js';
import { pathMatcher } from './paths.js';

export const projects: Rule = {
  name: 'projects',
  judge(facts) {
    const { allowProjects = [], denyProjects = [], allowPaths = [] } = facts.constraints;
    if (allowProjects.length + denyProjects.length === 0 || facts.files.length === 0) return [];
    if (!facts.before.graph)
      return [{ note: 'allowProjects and denyProjects have no effect outside an Nx workspace.' }];

    const denied: string[] = [];
    const outside: string[] = [];
    const isListedPath = pathMatcher(allowPaths);
    for (const path of pathsOf(facts.files)) {
      const owners = ownersOf(path, facts);
      const allowed = owners[0] ? isNamed(owners[0], allowProjects) : isListedPath(path);
      if (owners.some((owner) => isNamed(owner, denyProjects))) denied.push(path);
      else if (allowProjects.length > 0 && !allowed) outside.push(path);
    }

    const refuse = (files: string[], where: string, list: string[]): Finding[] => {
      const names = new Set(files.map((path) => ownersOf(path, facts)[0]?.name ?? 'no project'));
      const message = `The change touches ${count(files.length, 'file')} of ${listSome([...names])}, ${where} (${listSome(list)}).`;
      return files.length > 0 ? [{ message, files }] : [];
    };
    const known = [...facts.before.graph.values()];
    const idle = denyProjects.filter((pattern) => !known.some((project) => isNamed(project, [pattern])));
    return [
      ...refuse(denied, 'under denyProjects', denyProjects),
      ...refuse(outside, 'outside allowProjects', allowProjects),
      ...(idle.length > 0 ? [{ note: `In denyProjects, no project matches ${listSome(idle)}.` }] : []),
    ];
  },
};

/**
 * The project that a path had before the agent ran, so that no new tag or name counts. A project
 * that the change creates comes first only where no other, but the root, had its place.
 */
function ownersOf(path: string, { workspace, before, after }: Facts): Project[] {
  const inner = posix.relative(`/${workspace}`, `/${path}`);
  if (inner.startsWith('../')) return [];
  const old = before.graph && projectOf(before.graph, inner);
  const now = after instanceof RalphError ? undefined : after.graph && projectOf(after.graph, inner);
  if (!now || now.root === old?.root || (old && now.root.length < old.root.length)) return old ? [old] : [];
  return old && old.root !== '.' ? [old, now] : [now];
}

function isNamed({ name, tags }: Project, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => {
    const parts = pattern.split('*').map((part) => part.replace(/[^\w\s]/g, '\\$&'));
    const wildcard = new RegExp(`^${parts.join('.*')}$`);
    return pattern.startsWith('tag:') ? tags.some((tag) => wildcard.test(`tag:${tag}`)) : wildcard.test(name);
  });
}
