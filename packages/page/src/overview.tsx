import type { ComponentChildren, JSX } from 'preact';
import type { PlanReport } from './data.js';
import { count, dollars, dotted, duration, percent, tokens, whole } from './format.js';
import { nameOf } from './marks.js';
import { progressOf, splitOf, sum, sumKnown } from './sums.js';

/** The night in one sentence and five figures. */
export function Overview({ plans }: { plans: readonly PlanReport[] }): JSX.Element {
  const iterations = plans.flatMap((plan) => plan.iterations);
  const done = sum(plans, (plan) => progressOf(plan).done);
  const total = sum(plans, (plan) => progressOf(plan).total);
  const commits = sum(plans, ({ phases }) => sum(phases, (phase) => phase.commits.length));
  const refused = iterations.filter(({ result }) => result === 'refused');
  const ms = sum(iterations, (each) => each.ms);
  const agent = sum(iterations, (each) => splitOf(each).agent);
  const checking = sum(iterations, (each) => splitOf(each).checks);
  const ran = sum(iterations, ({ checks }) => checks.passed + checks.failed);
  const cached = sum(iterations, ({ checks }) => checks.cached);
  const cost = sumKnown(iterations, (each) => each.costUsd);
  const used = sumKnown(iterations, (each) => each.tokens);
  const wasted = sumKnown(refused, (each) => each.costUsd) ?? 0;

  return (
    <section aria-label="Overview">
      <h1>
        {plans.length === 0 ? 'There is no plan here yet.' : `${whole(done)} of ${count(total, 'phase')} done.`}{' '}
        <Verdict plans={plans} />
      </h1>
      {iterations.length > 0 && (
        <dl class="tiles card">
          <Tile name="Landed" value={count(commits, 'commit')} parts={{ landed: done }} of={total}>
            {count(total - done, 'phase')} to go
          </Tile>
          <Tile
            name="Refused"
            value={count(refused.length, 'attempt')}
            parts={{ refused: refused.length }}
            of={iterations.length}
          >
            of {count(iterations.length, 'iteration')}
          </Tile>
          <Tile name="Time" value={duration(ms)} parts={{ agent, checks: checking }} of={ms}>
            agent {duration(agent)} · checks {duration(checking)}
          </Tile>
          <Tile name="Checks" value={`${whole(ran)} run`} parts={{ checks: ran }} of={ran + cached}>
            {whole(cached)} more from the cache
          </Tile>
          <Tile
            name={cost === undefined && used !== undefined ? 'Tokens' : 'Cost'}
            value={dollars(cost) || tokens(used) || '–'}
            parts={{ agent: (cost ?? 0) - wasted, refused: wasted }}
            of={cost ?? 0}
          >
            {cost === undefined
              ? 'the agent reports no cost'
              : dotted(`${tokens(used)} tokens`, wasted > 0 && `${dollars(wasted)} refused`)}
          </Tile>
        </dl>
      )}
    </section>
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
  return <span class="good">Nothing needs you.</span>;
}

interface TileProps {
  name: string;
  value: string;
  /** The meter's segments, by their class. */
  parts: Record<string, number>;
  of: number;
  children: ComponentChildren;
}

function Tile({ name, value, parts, of, children }: TileProps): JSX.Element {
  return (
    <div class="tile">
      <dt>{name}</dt>
      <dd>
        <strong>{value}</strong>
        <span class="meter" aria-hidden>
          {Object.entries(parts).map(([kind, part]) => (
            <span class={kind} style={{ width: percent(part, of) }} />
          ))}
        </span>
        <span class="quiet">{children}</span>
      </dd>
    </div>
  );
}
