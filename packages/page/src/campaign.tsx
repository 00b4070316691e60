import type { JSX } from 'preact';
import type { PlanReport, Report } from './data.js';
import { count, dotted, moment, whole } from './format.js';
import { drawingOf } from './graph.js';
import { byProject } from './layout.js';
import { Mark, type Tone } from './marks.js';
import type { Selection } from './selection.js';

type Whole = NonNullable<Report['campaigns']>[number];
type Standing = NonNullable<PlanReport['campaign']>;

const TONES: Record<Standing['projects'][number]['state'], Tone> = {
  done: 'good',
  'set-aside': 'bad',
  failing: 'bad',
  ready: 'busy',
  waiting: 'idle',
};

/** A plan's projects on the graph, and its measure over time. */
export function Campaign({ plan, selection }: { plan: PlanReport; selection: Selection }): JSX.Element | null {
  if (!plan.campaign) return null;
  const { measure } = plan.campaign;
  const projects = byProject(plan.campaign.projects);
  const tally = Object.keys(TONES).map((state) => {
    const { length } = projects.filter((project) => project.state === state);
    return length > 0 && `${whole(length)} ${state.replace('-', ' ')}`;
  });
  return (
    <section class="campaign" aria-labelledby="campaign">
      <div class="heading">
        <h2 id="campaign">{projects.length > 0 ? 'Projects' : 'The measure'}</h2>
        <span class="quiet">{dotted(...tally)}</span>
      </div>
      <div class="card">
        {measure && <Trend measure={measure} />}
        {projects.length > 0 && (
          <Projects projects={projects} select={(phase) => selection.select(plan, { phase, at: 'phase' })} />
        )}
        <Left projects={projects.flatMap(({ name, aside }) => (aside ? { name, plan: plan.path, ...aside } : []))} />
      </div>
    </section>
  );
}

/** A campaign that is split into several plans, with a row for each owner. */
export function Owners({ campaign: { folder, measure, owners } }: { campaign: Whole }): JSX.Element {
  return (
    <section class="campaign" aria-label={folder}>
      <div class="heading">
        <h2>{folder}</h2>
        {measure && (
          <span class="quiet">
            {dotted(
              `Measure: ${whole(measure.first)} at first`,
              `${whole(measure.merged)} on the base`,
              `${whole(measure.now)} after review`,
            )}
          </span>
        )}
      </div>
      <div class="card">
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
      </div>
    </section>
  );
}

function Left({ projects }: { projects: Whole['owners'][number]['left'] }): JSX.Element {
  const lines = projects.map(({ name, plan, reason, asks }) => (
    <p class="left">
      <strong>{name}</strong> {asks ? 'asks' : 'is set aside'}: {reason}
      {asks && <code>ralph note --plan {plan} "…"</code>}
    </p>
  ));
  return <>{lines}</>;
}

function Trend({ measure: { first, now, history } }: { measure: NonNullable<Standing['measure']> }): JSX.Element {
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
      {labels.map((label) => (
        <span>{label}</span>
      ))}
    </div>
  );
}

function Projects(props: { projects: Standing['projects']; select(position: number): void }): JSX.Element {
  const { projects, select } = props;
  const { size, boxOf, edges } = drawingOf(projects.map(({ name, needs }) => ({ name, dependencies: needs })));
  const { width, height } = size;

  return (
    <div class="graph" tabIndex={0} role="group" aria-label="The campaign. Each project waits for those to its right.">
      <div class="canvas" style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden>
          <path d={edges.map(({ path }) => path).join('')} />
        </svg>
        {projects.map(({ name, position, state, measure }) => (
          <button
            type="button"
            key={name}
            class="node"
            style={boxOf(name)}
            title={dotted(name, state, measure !== null && `${measure.first} at first, ${measure.now} now`)}
            tabIndex={-1}
            onClick={() => select(position)}
          >
            <Mark tone={TONES[state]} label={state} />
            <strong>{name}</strong>
            <span class="quiet figure">{measure && whole(measure.now)}</span>
          </button>
        ))}
      </div>
    </div>
  );
}
