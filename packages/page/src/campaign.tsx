import type { JSX } from 'preact';
import { dotted, leftIn, measureText, type CampaignStatus, type LeftProject, type WholeCampaign } from './data.js';
import { count, moment, whole } from './format.js';
import { Graph } from './graph.js';
import { byProject } from './layout.js';
import { Each, Mark, Section } from './parts.js';
import type { PlanProps } from './selection.js';

const TONES = { done: 'good', 'set-aside': 'bad', failing: 'bad', ready: 'busy', waiting: 'idle' } as const;

/** A plan's projects on the graph, and its measure over time. */
export function Campaign({ plan, selection }: PlanProps): JSX.Element | null {
  if (!plan.campaign) return null;
  const { measure } = plan.campaign;
  const projects = byProject(plan.campaign.projects);
  const tally = Object.keys(TONES).map((state) => {
    const { length } = projects.filter((project) => project.state === state);
    return length > 0 && `${whole(length)} ${state.replace('-', ' ')}`;
  });
  const graph = projects.map(({ name, needs }) => ({ name, dependencies: needs }));
  const label = 'The campaign. Each project waits for those to its right.';
  const nodes = new Map(
    projects.map(({ name, position, state, measure }) => {
      const title = dotted(name, state, measure !== null && `${measure.first} at first, ${measure.now} now`);
      const rest = <span class="quiet figure">{measure && whole(measure.now)}</span>;
      const select = (): void => selection.select(plan, { phase: position, at: 'phase' });
      return [name, { title, mark: <Mark tone={TONES[state]} label={state} />, rest, select }];
    }),
  );
  return (
    <Section
      id="campaign"
      title={projects.length > 0 ? 'Projects' : 'The measure'}
      aside={dotted(...tally)}
      card="campaign"
    >
      {measure && <Trend measure={measure} />}
      {projects.length > 0 && <Graph projects={graph} label={label} nodeOf={(name) => nodes.get(name)} />}
      <Left projects={leftIn(plan.path, projects)} />
    </Section>
  );
}

/** A campaign that is split into several plans, with a row for each owner. */
export function Owners({ campaign: { folder, measure, owners } }: { campaign: WholeCampaign }): JSX.Element {
  const aside = measure && `Measure: ${measureText(measure)}`;
  return (
    <Section id={`owners-${encodeURIComponent(folder)}`} title={folder} aside={aside} card="campaign">
      <table class="owners">
        <tr>
          {['Owner', 'Merged', 'In review', 'Waiting', 'Left for people'].map((name) => (
            <th scope="col">{name}</th>
          ))}
        </tr>
        {owners.map(({ owner, merged, inReview, waiting, left }) => (
          <tr>
            <th scope="row">{owner || 'No owner'}</th>
            {[merged, inReview, waiting, left.map(({ name }) => name)].map((names) => (
              <td class={names.length > 0 ? '' : 'quiet'} title={names.join(', ')}>
                {whole(names.length)}
              </td>
            ))}
          </tr>
        ))}
      </table>
      <Left projects={owners.flatMap(({ left }) => left)} />
    </Section>
  );
}

function Left({ projects }: { projects: LeftProject[] }): JSX.Element {
  const lines = projects.map(({ name, plan, reason, asks }) => (
    <p class="left">
      <strong>{name}</strong> {asks ? 'asks' : 'is set aside'}: {reason}
      {asks && <code>ralph note --plan {plan} "…"</code>}
    </p>
  ));
  return <>{lines}</>;
}

function Trend({ measure: { first, now, history } }: { measure: NonNullable<CampaignStatus['measure']> }): JSX.Element {
  const last = history.at(-1);
  const most = history.reduce((highest, { total }) => Math.max(highest, total), first) || 1;
  const heightOf = (total: number): number => 100 - (100 * total) / most;
  // Each value holds until the iteration that changed it, and the last for one more.
  const steps = history.map(({ iteration, total }) => `H${iteration}V${heightOf(total)}`);
  const width = (last?.iteration ?? 0) + 1;
  const line = `M0 ${heightOf(first)}${steps.join('')}H${width}`;
  const words = `The measure was ${whole(first)} at first, and is ${whole(now)} now`;
  return (
    <figure class="trend">
      <figcaption>
        <strong>{words}</strong>
        {last && <span class="quiet">{dotted(`after ${count(last.iteration, 'iteration')}`, moment(last.at))}</span>}
      </figcaption>
      {last && (
        <div class="plot">
          <Axis labels={[whole(most), '0']} direction="up" />
          <svg viewBox={`0 0 ${width} 100`} preserveAspectRatio="none" role="img" aria-label="The measure by iteration">
            <path class="area" d={`${line}V100H0Z`} />
            <path d={line} />
          </svg>
          <Axis labels={['0', 'Iterations', whole(width)]} direction="along" />
        </div>
      )}
    </figure>
  );
}

function Axis({ labels, direction }: { labels: string[]; direction: 'up' | 'along' }): JSX.Element {
  return (
    <div class={`quiet scale ${direction}`} aria-hidden>
      <Each as="span" of={labels} />
    </div>
  );
}
