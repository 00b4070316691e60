/** The limits that constraints.json can set. */
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { projectOf, type Project } from '../../../checks/nx/graph.js';
import { RalphError } from '../../../errors.js';
import { pathsOf, type ChangedFile } from '../../../git/change.js';
import { count, listSome } from '../../../text/words.js';
import { isLockFile } from '../../../workspace/kinds/files.js';
import { dependenciesOf, isManifest } from '../manifests.js';
import { pointOut, refuse, type Facts, type Finding, type Rule } from '../rule.js';

const LIMITS = [
  { key: 'maxFilesChanged', verb: 'touches', noun: 'file', weigh: () => 1 },
  { key: 'maxLinesChanged', verb: 'adds and deletes', noun: 'line', weigh: (file) => file.additions + file.deletions },
  { key: 'maxAdditions', verb: 'adds', noun: 'line', weigh: (file) => file.additions },
  { key: 'maxDeletions', verb: 'deletes', noun: 'line', weigh: (file) => file.deletions },
] as const satisfies { key: string; verb: string; noun: string; weigh(file: ChangedFile): number }[];

const size: Rule = {
  name: 'size',
  judge: ({ files, constraints }) =>
    LIMITS.flatMap(({ key, verb, noun, weigh }) => {
      const limit = constraints[key] ?? Infinity;
      const total = files.reduce((sum, file) => sum + weigh(file), 0);
      const heaviest = files.filter((file) => weigh(file) > 0).sort((a, b) => weigh(b) - weigh(a));
      const message = `The change ${verb} ${count(total, noun)}, and ${key} is ${limit}. Take a smaller step.`;
      return total <= limit ? [] : { message, files: heaviest.map(({ path }) => path) };
    }),
};

const paths: Rule = {
  name: 'paths',
  judge({ files, constraints: { allowPaths = [], denyPaths = [] } }) {
    const touched = pathsOf(files);
    const [isDenied, isAllowed] = [pathMatcher(denyPaths), pathMatcher(allowPaths)];
    const denied = [...new Set(touched.filter(isDenied))];
    const outside = allowPaths.length === 0 ? [] : touched.filter((path) => !isDenied(path) && !isAllowed(path));
    const broken = denyPaths.filter((pattern) => denied.length > 0 && denied.some(pathMatcher([pattern])));
    return [...touches(denied, ' under denyPaths', broken), ...touches(outside, ' outside allowPaths', allowPaths)];
  },
};

const projects: Rule = {
  name: 'projects',
  judge(facts) {
    const { allowProjects = [], denyProjects = [], allowPaths = [] } = facts.constraints;
    if (allowProjects.length + denyProjects.length === 0 || facts.files.length === 0) return [];
    if (!facts.before.graph)
      return [{ note: 'allowProjects and denyProjects have no effect outside an Nx workspace.' }];

    const [denied, outside]: [string[], string[]] = [[], []];
    const isListedPath = pathMatcher(allowPaths);
    for (const path of pathsOf(facts.files)) {
      const owners = ownersOf(path, facts);
      const allowed = owners[0] ? isNamed(owners[0], allowProjects) : isListedPath(path);
      if (owners.some((owner) => isNamed(owner, denyProjects))) denied.push(path);
      else if (allowProjects.length > 0 && !allowed) outside.push(path);
    }
    const named = (files: string[]): string =>
      listSome([...new Set(files.map((path) => ownersOf(path, facts)[0]?.name ?? 'no project'))]);
    const known = [...facts.before.graph.values()];
    const idle = denyProjects.filter((pattern) => !known.some((project) => isNamed(project, [pattern])));
    return [
      ...touches(denied, ` of ${named(denied)}, under denyProjects`, denyProjects),
      ...touches(outside, ` of ${named(outside)}, outside allowProjects`, allowProjects),
      ...pointOut('In denyProjects, no project matches', idle),
    ];
  },
};

const dependencies: Rule = {
  name: 'dependencies',
  compares: ({ files, constraints }) =>
    files.filter((file) => constraints.allowDependencyChanges === false && isManifest(file.from ?? file.path)),
  judge({ files, constraints, textBefore, textAfter }) {
    const differs = (file: ChangedFile): boolean =>
      pathsOf([file]).some(isLockFile) ||
      (pathsOf([file]).some(isManifest) &&
        dependenciesOf(file.from ?? file.path, textBefore(file)) !== dependenciesOf(file.path, textAfter(file)));
    const changed = constraints.allowDependencyChanges === false ? files.filter(differs).map(({ path }) => path) : [];
    const message = `The change alters dependencies in ${count(changed.length, 'file')}, and allowDependencyChanges is false.`;
    return refuse(changed, message);
  },
};

const binaryFiles: Rule = {
  name: 'binary-files',
  judge({ files, constraints, textAfter }) {
    // Git also calls a text binary where it is UTF-16, or marked `-diff` in .gitattributes.
    const isBinary = (file: ChangedFile): unknown =>
      file.binary && file.after && file.after !== file.before && !textAfter(file);
    const written = constraints.allowBinary === false ? files.filter(isBinary).map(({ path }) => path) : [];
    return refuse(written, `The change writes ${count(written.length, 'binary file')}, and allowBinary is false.`);
  },
};

export const CONSTRAINTS: readonly Rule[] = [size, paths, projects, dependencies, binaryFiles];

function touches(files: string[], where: string, patterns: readonly string[]): Finding[] {
  return refuse(files, `The change touches ${count(files.length, 'file')}${where} (${listSome(patterns)}).`);
}

/** A pattern is tried as plain text too, since `app/[id]` and `app/(shop)` are ordinary folders. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const globs = patterns.flatMap((pattern) => [pattern, `${pattern}/**/*`]);
  const matchesGlob = picomatch(globs, { dot: true, nonegate: true, windows: false, flags: 's' });
  return (given) => {
    const path = given.normalize();
    return patterns.some((pattern) => path === pattern || path.startsWith(`${pattern}/`)) || matchesGlob(path);
  };
}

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
