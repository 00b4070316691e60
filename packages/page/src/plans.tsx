import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { dotted, progressOf, totalOf, type PlanReport, type Report } from './data.js';
import { count, dollars } from './format.js';
import { Graph, type GraphProps } from './graph.js';
import { around } from './layout.js';
import { Mark, nameOf, Progress, Section, STANDING_TONES } from './parts.js';
import type { Selection } from './selection.js';

/** A larger graph says little at a glance, so it starts as the chosen project and its neighbours. */
const SHOWN_WHOLE = 20;
const SEEN_AT_A_GLANCE = 4;

/** The plans as a list, which the keyboard walks, and on the project graph. */
export function Plans({ report, selection }: { report: Report; selection: Selection }): JSX.Element {
  const { plans, projects } = report;
  const [whole, setWhole] = useState(projects.length <= SHOWN_WHOLE);
  const chosen = selection.plan?.project;
  const words = selection.find.toLowerCase().split(/\s+/);
  const found = plans.filter(({ path, project, title, label }) => {
    const text = [path, project, title, label].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.querySelector('input:checked')?.parentElement;
    if (!list.current || !row) return;
    const { scrollTop, clientHeight } = list.current;
    if (row.offsetTop < scrollTop || row.offsetTop + row.offsetHeight > scrollTop + clientHeight)
      list.current.scrollTop = row.offsetTop - clientHeight / 3;
  }, [selection.plan]);
  const nodeOf: GraphProps['nodeOf'] = (name) => {
    const plan = name === chosen ? selection.plan : plans.find(({ project }) => project === name);
    if (!plan) return undefined;
    const mark = <Mark tone={STANDING_TONES[plan.standing]} label={plan.label} />;
    const rest = [<span class="quiet figure">{fraction(plan)}</span>, <Progress plan={plan} />];
    return { mark, rest, select: () => selection.select(plan) };
  };
  const search = plans.length > SEEN_AT_A_GLANCE && (
    <input
      type="search"
      placeholder={`Search ${count(plans.length, 'plan')}`}
      aria-label="Search the plans"
      value={selection.find}
      onInput={({ currentTarget }) => selection.adjust({ find: currentTarget.value })}
      onKeyDown={({ key }) => key === 'Enter' && found[0] && selection.select(found[0], { at: 'plan' })}
    />
  );
  const showAll = projects.length > SHOWN_WHOLE && chosen !== undefined && (
    <label class="quiet">
      <input type="checkbox" checked={whole} onChange={() => setWhole(!whole)} /> Show all{' '}
      {count(projects.length, 'project')}
    </label>
  );
  return (
    <Section
      id="plans"
      title="Plans"
      aside={[search, showAll]}
      card={`plans ${projects.length > 1 ? 'with-graph' : ''}`}
    >
      <div class="plan-list" ref={list} role="radiogroup" aria-labelledby="plans-title">
        {found.length === 0 && plans.length > 0 && <p class="quiet">No plan matches.</p>}
        {found.map((plan) => (
          <label key={plan.path}>
            <input type="radio" name="plan" checked={plan === selection.plan} onChange={() => selection.select(plan)} />
            <Mark
              tone={plan.standing === 'done' && needsALook(plan) ? 'warn' : STANDING_TONES[plan.standing]}
              label={plan.label}
            />
            <strong>{nameOf(plan)}</strong>
            <span class="figure">{fraction(plan)}</span>
            <span class="quiet title">
              {dotted(plan.title, plan.standing === 'stuck' ? plan.label : needsALook(plan) && 'needs a look')}
            </span>
            <span class="quiet figure">{dollars(totalOf(plan.iterations).costUsd)}</span>
            {projects.length <= 1 && <Progress plan={plan} />}
          </label>
        ))}
      </div>
      {projects.length > 1 && (
        <Graph
          projects={whole || chosen === undefined ? projects : around(projects, chosen)}
          label="Project graph. Each project uses those to its right."
          chosen={chosen}
          nodeOf={nodeOf}
        />
      )}
    </Section>
  );
}

function fraction(plan: PlanReport): string {
  const { done, total } = progressOf(plan);
  return `${done}/${total}`;
}

function needsALook({ phases }: PlanReport): boolean {
  return phases.some(({ concerns }) => concerns.length > 0);
}
