import { logger, type Generator, type Tree } from '@nx/devkit';
import { RalphError } from 'nx-ralph/runtime';

/** A generator that returns what to tell the user once its files are written. Of an error, Nx prints only the message. */
export function generator<Options>(generate: (tree: Tree, options: Options) => Promise<string>): Generator<Options> {
  return (tree, options) =>
    generate(tree, options).then(
      (advice) => () => logger.info(`\n${advice}`),
      (error: unknown) => {
        throw error instanceof RalphError ? new Error(`${error.message} ${error.remedy}`, { cause: error }) : error;
      },
    );
}
