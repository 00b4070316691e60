import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { dotted, duration, sum, type IterationReport, type NamedCheck } from './data.js';
import { ChangeHeading } from './diff.js';
import { moment, percent, scaleOf, spent, splitOf, timesOf, whole } from './format.js';
import { Each, Jumps, List, Mark, Pill, Prose, RESULT_TONES, Section, type Tone } from './parts.js';
import type { PlanProps } from './selection.js';

/** Above this many, bars are too narrow for a mark and a number each. */
const ROOMY = 48;
const PARTS = { agent: 'agent', checks: 'checks', other: 'git and waiting' };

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
const CHECK_TONES = { passed: 'good', cached: 'good', failed: 'bad', skipped: 'idle' } as const;

/** One bar for each iteration. The bars are radio buttons, which gives them the arrow keys and a single tab stop. */
export function Timeline({ plan, chosen, selection }: PlanProps & { chosen: IterationReport }): JSX.Element {
  const select = (iteration: number): void => selection.adjust({ iteration });
  const { iterations } = plan;
  const roomy = iterations.length <= ROOMY;
  const top = useMemo(() => scaleOf(iterations), [plan]);
  // Drawn once, so that a key press costs the same with a thousand bars as with ten.
  const bars = useMemo(() => iterations.map((it) => <Bar it={it} top={top} roomy={roomy} />), [plan]);

  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const input = pane.current?.querySelector<HTMLInputElement>(`input[value="${chosen.iteration}"]`);
    if (!pane.current || !input?.parentElement) return;
    input.checked = true;
    const { offsetLeft, offsetWidth } = input.parentElement;
    const { scrollLeft, clientWidth } = pane.current;
    const hidden = offsetLeft < scrollLeft || offsetLeft + offsetWidth > scrollLeft + clientWidth;
    if (hidden) pane.current.scrollLeft = offsetLeft - clientWidth / 2;
  }, [chosen]);

  const failures = iterations.filter(({ result }) => RESULT_TONES[result] === 'bad' || result === 'blocked');
  const around = {
    '← Earlier failure': failures.findLast(({ iteration }) => iteration < chosen.iteration),
    'Later failure →': failures.find(({ iteration }) => iteration > chosen.iteration),
  };
  const legend = Object.entries(PARTS).map(([kind, name]) => (
    <li>
      <span class={kind} /> {name}
    </li>
  ));
  const jumps = failures.length > 0 && <Jumps to={around} go={({ iteration }) => select(iteration)} />;
  return (
    <Section id="iteration" title="Timeline" aside={[<ul class="legend quiet">{legend}</ul>, jumps]}>
      <div class="chart">
        <div class="axis quiet" aria-hidden>
          <Each as="span" of={[duration(top), duration(top / 2), '0']} />
        </div>
        <div
          class={`bars ${roomy ? 'roomy' : ''}`}
          ref={pane}
          role="radiogroup"
          aria-labelledby="iteration-title"
          onChange={({ target }) => select(Number((target as HTMLInputElement).value))}
        >
          {bars}
        </div>
      </div>
      <Iteration it={chosen} />
    </Section>
  );
}

function Bar({ it, top, roomy }: { it: IterationReport; top: number; roomy: boolean }): JSX.Element {
  const label = `Iteration ${it.iteration}: ${it.result}, ${duration(it.ms)}. ${it.title}`;
  const tone = RESULT_TONES[it.result];
  return (
    <label title={label}>
      <input type="radio" name="iteration" value={it.iteration} aria-label={label} />
      <span class={`stack ${it.ms > top ? 'cut' : ''}`}>
        {Object.entries(splitOf(it)).map(([kind, ms]) => (
          <span class={kind} style={{ height: percent(ms, Math.max(top, it.ms)) }} />
        ))}
      </span>
      {roomy ? <Mark tone={tone} /> : <span class={`tick ${tone}`} />}
      <span class="quiet number">{(roomy || it.iteration % 20 === 0) && it.iteration}</span>
    </label>
  );
}

function Iteration({ it }: { it: IterationReport }): JSX.Element {
  const { change, checks, named, commit } = it;
  // A failed check's output says more than the refusal that names it.
  const refusals = it.refusals.filter(
    ({ rule, message }) =>
      rule !== 'checks' || !named.some(({ name, output }) => output && message === `${name} failed.`),
  );
  const times = timesOf([it]);
  const ran = `${whole(checks.passed + checks.failed)} run · ${whole(checks.cached)} cached · ${duration(it.checksMs)}`;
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
          <List of={it.roles.map(turnItem)} />
        </div>
        <div>
          <h4>
            Checks <span class="quiet">{named.length > 0 ? ran : 'none ran'}</span>
          </h4>
          <List of={named.map(checkItem)} more={sum(Object.values(checks), Number) - named.length} />
        </div>
        <div>
          <ChangeHeading title="Change" of={change} none="none" />
          <List of={change?.paths.map(asCode) ?? []} more={change && change.files - change.paths.length} />
          {commit && (
            <p class="quiet" title={commit.subject}>
              Committed as <code>{commit.sha}</code>
            </p>
          )}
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

function turnItem(turn: Turn): JSX.Element[] {
  const details = <small class="quiet">{dotted(turn.model, spent(turn))}</small>;
  return [<Mark tone={TURN_TONES[turn.result]} />, <span>{[`${turn.role}: ${turn.result}`, details]}</span>];
}

function checkItem({ name, status, excused, flaky }: NamedCheck): ComponentChildren {
  const words = <span class="quiet">{excused ? `${status}, allowed` : flaky ? 'flaky' : status}</span>;
  return [<Mark tone={excused || flaky ? 'warn' : CHECK_TONES[status]} />, asCode(name), ' ', words];
}

function asCode(path: string): JSX.Element {
  return <code>{path}</code>;
}

export function Failures({ checks }: { checks: readonly NamedCheck[] }): JSX.Element {
  const failed = checks.filter(({ status, output }) => status === 'failed' && output);
  const findings = failed.map(({ name, output, excused }) => (
    <Finding heading={`${name} failed${excused ? ', which is allowed' : ''}.`} rule="checks" text={output} />
  ));
  return <>{findings}</>;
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
