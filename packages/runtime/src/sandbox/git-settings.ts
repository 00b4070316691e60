import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { RalphError } from '../errors.js';
import { fields, git, literal, type Repo } from '../git/git.js';
import { hooksFolder } from '../git/repo.js';
import { isInside } from '../text/files.js';

/** The settings whose value is a command that Ralph's git may run. */
const COMMANDS =
  /^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|diff\.(.+\.(textconv|command)|external)|core\.(sshcommand|askpass)|gpg\.(.+\.)?(program|defaultkeycommand)|credential\.(.+\.)?helper)$/;
/** These look for their program in the tree. */
const RUNNERS = /^(npx|npm|pnpm|pnpx|yarn|bun|bunx|nx|make)$/;

/**
 * What git reads from the working tree and no commit would show: included configuration, and untracked hooks.
 * It refuses a repository whose git runs a program from the tree, since that happens outside the sandbox.
 */
export async function gitFilesIn(repo: Repo): Promise<string[]> {
  const { root, commonDir } = repo;
  const inTree = (path: string): boolean => path !== root && isInside(root, path) && !isInside(commonDir, path);
  const listed = fields(await git(repo, ['config', '--list', '--show-origin', '-z']));
  const origins = listed.filter((_, at) => at % 2 === 0).flatMap((origin) => /^file:(.+)/s.exec(origin)?.[1] ?? []);

  for (const setting of listed.filter((_, at) => at % 2 === 1)) {
    const [key = '', ...value] = setting.split('\n');
    if (/^hook\..+\.command$/.test(key)) {
      throw new RalphError(
        `Git would run the hook ${key} outside the sandbox.`,
        'Move it into a file in the hooks folder, or run with --no-sandbox.',
      );
    }
    const words = COMMANDS.test(key) ? value.join(' ').split(/[\s"'!;&|()=]+/) : [];
    const isFile = (word: string): boolean => /[./]/.test(word) && existsSync(resolve(root, word));
    const word = words.find((each) => RUNNERS.test(each) || (isFile(each) && inTree(resolve(root, each))));
    if (word === undefined) continue;
    throw new RalphError(
      `Git's setting ${key} runs ${word} from the working tree. An agent could change what git then runs outside the sandbox.`,
      'Point that setting at a program outside the repository, or run with --no-sandbox.',
    );
  }

  const hooks = await hooksFolder(repo);
  const isUntracked = inTree(hooks) && (await git(repo, ['ls-files', '--', ...literal([hooks])])) === '';
  return [...new Set(origins.map((path) => resolve(root, path)).filter(inTree)), ...(isUntracked ? [hooks] : [])];
}
