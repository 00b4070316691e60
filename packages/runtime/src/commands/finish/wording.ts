import { answer, type Repo } from '../../git/git.js';
import type { CommitKind, RalphCommit } from '../../git/history.js';
import { compose, conventional, isConventional, statePrefixes, type MessageStyle } from '../../deliver/messages.js';
import type { Session } from '../../session/session.js';
import { oneLine } from '../../text/words.js';
import { firstAccepted, withHook } from '../../trees/hooks.js';
import type { Needs } from '../../trees/packages/supplies.js';

const NEEDS: Needs = { workspace: '', usesNx: false, named: [], installMs: 120_000 };

/** Writes messages in the style of a plan's commits, since the options of its runs are not known any more. */
export class Wording {
  constructor(
    private readonly session: Session,
    private readonly repo: Repo,
    readonly style: MessageStyle,
    /** The subject of the plan's latest commit. */
    private readonly model: string,
  ) {}

  firstAccepted(messages: readonly string[]): Promise<string | undefined> {
    const hook = { checkout: this.repo, needs: NEEDS, name: 'commit-msg' } as const;
    return withHook(this.session, hook, ({ objection }) => firstAccepted(objection, messages));
  }

  async ofState(kind: CommitKind, what: string, iteration: number): Promise<string> {
    const { style, model } = this;
    const subjects = [
      ...(isConventional(model) || style.statePrefix ? [] : [oneLine(`Ralph: ${what}`, 100)]),
      ...statePrefixes(style.project).map((prefix) => conventional(prefix, what)),
      // A hook with rules of its own, such as a ticket's number, has been met by the user's format.
      ...(model === '' || isConventional(model) ? [] : [model]),
    ];
    const messages = subjects.map((subject) => compose(subject, [], { kind, iteration }, style));
    return (await this.firstAccepted(messages)) ?? messages[0] ?? '';
  }
}

/** Whether most of the commits that people made before a plan have conventional subjects. */
export async function isConventionalBefore(repo: Repo, { parents: [base] }: RalphCommit): Promise<boolean> {
  const byPeople = ['--no-merges', '--invert-grep', '--grep=^Ralph-Plan: ', '--max-count=20'];
  const log = base && (await answer(repo, ['log', '--no-show-signature', '--format=%s', ...byPeople, base, '--']));
  const subjects = log ? log.split('\n') : [];
  return 2 * subjects.filter(isConventional).length > subjects.length;
}
