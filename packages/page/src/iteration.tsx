import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { IterationReport, NamedCheck } from './data.js';
import { Lines } from './diff.js';
import { count, dotted, duration, moment, spent, whole } from './format.js';
import { Mark, Pill, RESULT_TONES, type Tone } from './marks.js';
import { Each, Prose } from './parts.js';
import { timesOf } from './sums.js';

type Turn = IterationReport['roles'][number];

const TURN_TONES: Record<Turn['result'], Tone> = {
  claimed: 'good',
  replied: 'good',
  approved: 'good',
  rejected: 'bad',
  error: 'bad',
  blocked: 'warn',
  'no verdict': 'warn',
  'timed out': 'warn',
  cancelled: 'idle',
};
const CHECK_TONES: Record<NamedCheck['status'], Tone> = {
  passed: 'good',
  cached: 'good',
  failed: 'bad',
  skipped: 'idle',
};

export function Iteration({ it }: { it: IterationReport }): JSX.Element {
  const { change, checks, named, commit } = it;
  const unnamed = checks.passed + checks.cached + checks.failed + checks.skipped - named.length;
  // A failed check's output says more than the refusal that names it.
  const refusals = it.refusals.filter(
    ({ rule, message }) =>
      rule !== 'checks' || !named.some(({ name, output }) => output && message === `${name} failed.`),
  );
  const times = timesOf([it]);
  const ran = dotted(
    `${whole(checks.passed + checks.failed)} run`,
    `${whole(checks.cached)} cached`,
    duration(it.checksMs),
  );
  return (
    <article class="iteration" aria-label={`Iteration ${it.iteration}`}>
      <h3>
        <span class="quiet">Iteration {it.iteration}</span> {it.title}{' '}
        <Pill tone={RESULT_TONES[it.result]}>{it.result}</Pill>
      </h3>
      <p class="quiet">{dotted(moment(it.startedAt), spent(it), ...times.slice(1), `tier ${it.tier}`)}</p>
      {it.summary && <blockquote>{it.summary}</blockquote>}

      <div class="facts">
        <div>
          <h4>Roles</h4>
          <ul>
            {it.roles.map((turn) => (
              <li>
                <Mark tone={TURN_TONES[turn.result]} />
                <span>
                  {turn.role}: {turn.result}
                  <small class="quiet">{dotted(turn.model, spent(turn))}</small>
                </span>
              </li>
            ))}
          </ul>
        </div>
        <div>
          <h4>
            Checks <span class="quiet">{named.length > 0 ? ran : 'none ran'}</span>
          </h4>
          <ul>
            {named.map(({ name, status, excused, flaky }) => (
              <li>
                <Mark tone={excused || flaky ? 'warn' : CHECK_TONES[status]} />
                <code>{name}</code>{' '}
                <span class="quiet">{excused ? `${status}, allowed` : flaky ? 'flaky' : status}</span>
              </li>
            ))}
            {unnamed > 0 && <li class="quiet">and {whole(unnamed)} more</li>}
          </ul>
        </div>
        <div>
          <h4>
            Change <span class="quiet">{change ? count(change.files, 'file') : 'none'}</span>{' '}
            {change && <Lines of={change} />}
          </h4>
          <ul>
            <Each as="li" of={change?.paths.map(asCode) ?? []} />
            {change && change.files > change.paths.length && (
              <li class="quiet">and {whole(change.files - change.paths.length)} more</li>
            )}
            {commit && (
              <li class="quiet" title={commit.subject}>
                Committed as <code>{commit.sha}</code>
              </li>
            )}
          </ul>
        </div>
      </div>

      {refusals.map(({ rule, message, detail, html, files = [], moreFiles }) => (
        <Finding heading={message} rule={rule} text={html ? undefined : detail}>
          {html && <Prose html={html} />}
          {files.length > 0 && (
            <ul class="files">
              <Each as="li" of={files.map(asCode)} />
              {moreFiles && <li class="quiet">and {whole(moreFiles)} more, which a report shows where the loop ran</li>}
            </ul>
          )}
        </Finding>
      ))}
      <Failures checks={named} />
      {it.errors.map((error) => (
        <Finding heading="The agent failed." rule="agent" text={error} />
      ))}
      <Each as="p" class="notice warn" of={it.notes} />
      {!it.local && (it.checks.failed > 0 || it.result === 'error') && (
        <p class="quiet">Output is never committed. A report made where the loop ran has it.</p>
      )}
    </article>
  );
}

function asCode(path: string): JSX.Element {
  return <code>{path}</code>;
}

export function Failures({ checks }: { checks: readonly NamedCheck[] }): JSX.Element {
  const failed = checks.filter(({ status, output }) => status === 'failed' && output);
  return (
    <>
      {failed.map(({ name, output, excused }) => (
        <Finding heading={`${name} failed${excused ? ', which is allowed' : ''}.`} rule="checks" text={output} />
      ))}
    </>
  );
}

type FindingProps = { heading: string; rule: string; text?: string; children?: ComponentChildren };

function Finding({ heading, rule, text, children }: FindingProps): JSX.Element {
  const output = useRef<HTMLPreElement>(null);
  // A check says what matters last, and a reviewer first.
  useLayoutEffect(() => output.current?.scrollTo(0, rule === 'checks' ? output.current.scrollHeight : 0), [text]);
  return (
    <div class="finding">
      <p>
        <strong>{heading}</strong> <code>{rule}</code>
      </p>
      {children}
      {text && (
        <pre ref={output} tabIndex={0}>
          {text}
        </pre>
      )}
    </div>
  );
}
