import type { JSX } from 'preact';
import { dotted, duration, phasesFinishedBy, progressOf, sum, totalOf, type PlanReport, type Report } from './data.js';
import { count, dollars, moment, splitOf, timesOf, tokens, whole } from './format.js';
import { Mark, Meter, nameOf, phaseName, Section, Standing, Steps, useFirst, type MeterProps } from './parts.js';
import type { Selection } from './selection.js';

type TileProps = MeterProps & { name: string; value: string; notes: (string | false)[] };

const DAY_MS = 86_400_000;

type Props = { plans: readonly PlanReport[]; selection: Selection };

/** The night in one sentence and five figures. */
export function Overview({ report: { plans, createdAt: now } }: { report: Report }): JSX.Element {
  const iterations = plans.flatMap((plan) => plan.iterations);
  const phases = plans.flatMap((plan) => plan.phases);
  const { done, total } = progressOf({ phases });
  const byHand = phases.filter((phase) => phase.byHand).length;
  const commits = new Set(phases.flatMap((phase) => phase.commits.map(({ sha }) => sha))).size;
  const refused = iterations.filter(({ result }) => result === 'refused');
  const { ms, costUsd: cost, tokens: used } = totalOf(iterations);
  const agent = sum(iterations, (each) => splitOf(each).agent);
  const checking = sum(iterations, (each) => splitOf(each).checks);
  const ran = sum(iterations, ({ checks }) => checks.passed + checks.failed);
  const cached = sum(iterations, ({ checks }) => checks.cached);
  const wasted = totalOf(refused).costUsd ?? 0;
  const paidFor = [`${tokens(used)} tokens`, wasted > 0 && `${dollars(wasted)} refused`];

  return (
    <section aria-label="Overview">
      <h1>
        {plans.length === 0 ? 'There is no plan here yet.' : `${whole(done)} of ${count(total, 'phase')} done.`}{' '}
        <Verdict plans={plans} />
      </h1>
      <Period iterations={iterations} now={now} />
      {iterations.length > 0 && (
        <dl class="tiles card">
          <Tile
            name="Landed"
            value={count(done - byHand, 'phase')}
            parts={{ landed: done - byHand, other: byHand }}
            of={total}
            notes={[
              commits > 0 && `in ${count(commits, 'commit')}`,
              byHand > 0 && `${whole(byHand)} ticked by hand`,
              `${whole(total - done)} to go`,
            ]}
          />
          <Tile
            name="Refused"
            value={count(refused.length, 'attempt')}
            parts={{ refused: refused.length }}
            of={iterations.length}
            notes={[`of ${count(iterations.length, 'iteration')}`]}
          />
          <Tile
            name="Time"
            value={duration(ms)}
            parts={{ agent, checks: checking }}
            of={ms}
            notes={[`agent ${duration(agent)}`, ...timesOf(iterations)]}
          />
          <Tile
            name="Checks"
            value={`${whole(ran)} run`}
            parts={{ checks: ran }}
            of={ran + cached}
            notes={[`and ${whole(cached)} cached`]}
          />
          <Tile
            name={cost === undefined && used !== undefined ? 'Tokens' : 'Cost'}
            value={dollars(cost) || tokens(used) || '–'}
            parts={{ agent: (cost ?? 0) - wasted, refused: wasted }}
            of={cost ?? 0}
            notes={cost === undefined ? ['no cost reported'] : paidFor}
          />
        </dl>
      )}
    </section>
  );
}

/** The figures cover all of history. Where that is longer than a day, this tells what the last one added. */
function Period({ iterations, now }: { iterations: PlanReport['iterations']; now: string }): JSX.Element | null {
  const [first] = iterations.map(({ startedAt }) => startedAt).sort();
  if (first === undefined) return null;
  const recent = iterations.filter(({ startedAt }) => Date.parse(now) - Date.parse(startedAt) < DAY_MS);
  const finished = `${count(phasesFinishedBy(recent), 'phase')} in ${count(recent.length, 'iteration')}`;
  const lately = dotted(finished, dollars(totalOf(recent).costUsd));
  return (
    <p class="period quiet">
      Ralph's work since {moment(first)}.{' '}
      {recent.length < iterations.length && (
        <strong>In the last 24 hours: {recent.length > 0 ? lately : 'nothing'}.</strong>
      )}
    </p>
  );
}

function Verdict({ plans }: { plans: readonly PlanReport[] }): JSX.Element | null {
  const those = (standing: PlanReport['standing']): PlanReport[] => plans.filter((plan) => plan.standing === standing);
  const subject = ([first, ...others]: PlanReport[], one: string, many: string): string =>
    first && others.length === 0
      ? `${plans.length > 1 ? nameOf(first) : 'The plan'} ${one}.`
      : `${others.length + 1} plans ${many}.`;
  if (plans.length === 0) return null;
  if (those('stuck').length > 0) return <span class="bad">{subject(those('stuck'), 'needs you', 'need you')}</span>;
  if (those('running').length > 0) return <span class="busy">Ralph is at work.</span>;
  if (those('open').length > 0)
    return <span class="idle">{subject(those('open'), 'is ready to run', 'are ready to run')}</span>;
  if (those('waiting').length > 0) return <span class="idle">The rest waits for a merge.</span>;
  const doubtful = sum(plans, ({ phases }) => phases.filter(({ concerns }) => concerns.length > 0).length);
  if (doubtful > 0)
    return <span class="warn">{doubtful === 1 ? '1 needs' : `${whole(doubtful)} need`} a closer look.</span>;
  return <span class="good">Ready for review.</span>;
}

function Tile({ name, value, notes, ...meter }: TileProps): JSX.Element {
  return (
    <div class="tile">
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        <Meter {...meter} />
        <span class="quiet notes">{notes.map((note) => note && <span>{note}</span>)}</span>
      </dd>
    </div>
  );
}

/** The landed work that a person should not take on trust. */
export function Attention({ plans, selection }: Props): JSX.Element | null {
  const listed = plans.flatMap((plan) =>
    plan.phases.flatMap((phase) => (phase.concerns.length > 0 ? { plan, phase } : [])),
  );
  const [shown, more] = useFirst(listed, 4, 'phase');
  if (listed.length === 0) return null;
  return (
    <Section id="attention" title="Review these first">
      <ul class="attention">
        {shown.map(({ plan, phase }) => (
          <li key={`${plan.path} ${phase.position}`}>
            <Mark tone="warn" />
            <div>
              <button class="link" onClick={() => selection.select(plan, { phase: phase.position, at: 'phase' })}>
                {plans.length > 1 && `${nameOf(plan)} · `}
                {phaseName(phase)}
              </button>
              <p>
                {phase.concerns[0]}{' '}
                {phase.concerns.length > 1 && <span class="quiet">And {phase.concerns.length - 1} more.</span>}
              </p>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </Section>
  );
}

/** Why each unfinished plan stopped, and what to type. */
export function NextSteps({ plans, selection }: Props): JSX.Element | null {
  const unfinished = plans.filter(({ standing }) => standing !== 'done');
  const listed = unfinished.length > 0 ? unfinished : plans.filter(({ steps }) => steps.length > 0);
  const [shown, more] = useFirst(listed, 3, 'plan');
  if (listed.length === 0) return null;
  return (
    <Section id="next" title="What to do next">
      {shown.map((plan) => (
        <article class="next" key={plan.path}>
          <div>
            <h3>
              {nameOf(plan)} <Standing plan={plan} />
            </h3>
            <p>{plan.reason}</p>
            {plan.failure !== undefined && (
              <button class="link" onClick={() => selection.select(plan, { iteration: plan.failure, at: 'iteration' })}>
                See what went wrong in iteration {plan.failure}
              </button>
            )}
          </div>
          <Steps steps={plan.steps} />
        </article>
      ))}
      {more}
    </Section>
  );
}
