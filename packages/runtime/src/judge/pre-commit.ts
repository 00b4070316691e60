import { PASSED, type Gate } from './gate.js';

/** The hook has its say at the landing. An agent that asks hears it sooner, while it can still act on it. */
export const preCommit: Gate = {
  name: 'commit',
  async judge({ lane }, { change, asked }) {
    const detail = asked ? await lane.preCommit(change.tree) : undefined;
    const message = 'The pre-commit hook refuses the change.';
    return detail === undefined ? PASSED : { refusals: [{ rule: 'commit', message, detail }] };
  },
};
