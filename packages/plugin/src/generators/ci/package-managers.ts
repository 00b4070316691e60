import { readJson, type Tree } from '@nx/devkit';
import { LOCK_FILES } from 'nx-ralph/internal';

interface ManagerSteps {
  /** Absent where the runner has it. */
  setUp?: string;
  install: string;
  /** Starts the installed program or fails: `ralph` in the registry is someone else's package. */
  ralph: string;
}

const COREPACK = 'npm install --global --force corepack';

export function managerSteps(tree: Tree): ManagerSteps {
  const { packageManager: pinned = '' } = readJson<{ packageManager?: string }>(tree, 'package.json');
  const [, named, version] = /^(npm|pnpm|yarn|bun)@(\d[\w.-]*)/.exec(pinned) ?? [];
  const uses = (name: keyof typeof LOCK_FILES): boolean =>
    named ? named === name : LOCK_FILES[name].some((file) => tree.exists(file));

  if (uses('pnpm')) {
    const setUp = named ? COREPACK : 'npm install --global pnpm@10';
    return { setUp, install: 'pnpm install --frozen-lockfile', ralph: 'pnpm exec ralph' };
  }
  if (uses('bun')) {
    // Its install script fetches the program, and npm 12 runs none unless told to.
    const setUp = `npm install --global bun@${version ?? 1} --allow-scripts=bun`;
    return { setUp, install: 'bun install --frozen-lockfile', ralph: 'bun x --no-install ralph' };
  }
  if (uses('yarn')) {
    const setUp = named ? COREPACK : 'npm install --global yarn@1';
    return (version ? version.startsWith('1.') : !tree.exists('.yarnrc.yml'))
      ? { setUp, install: 'yarn install --frozen-lockfile', ralph: 'yarn --silent exec -- ralph' }
      : { setUp, install: 'yarn install --immutable', ralph: 'yarn exec ralph' };
  }
  const isLocked = LOCK_FILES.npm.some((file) => tree.exists(file));
  return { install: isLocked ? 'npm ci' : 'npm install --no-package-lock', ralph: 'npm exec --no -- ralph' };
}
