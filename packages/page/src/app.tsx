import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Attention, NextSteps, Overview } from './overview.js';
import { Campaign, Owners } from './campaign.js';
import { dotted, type Report, type RunReport } from './data.js';
import { count, moment, spent } from './format.js';
import { Failures, Timeline } from './timeline.js';
import { Each, Section, Standing, Steps } from './parts.js';
import { Phases } from './phases.js';
import { Plans } from './plans.js';
import { Review } from './review.js';
import { useSelection, type PlanProps } from './selection.js';

/** `now` is what the running loops are doing, where the page is live. */
export function App({ report, now }: { report: Report; now?: JSX.Element }): JSX.Element {
  const selection = useSelection(report.plans);
  const { plan } = selection;
  // It adds up every iteration of every plan, and no selection changes it.
  const overview = useMemo(() => <Overview report={report} />, [report]);
  // Once every plan is done, the review comes before the commands that follow it.
  const isUnfinished = report.plans.some(({ standing }) => standing !== 'done');
  const waiting = report.plans.filter(({ standing }) => !now || standing !== 'running');
  const next = <NextSteps plans={waiting} selection={selection} />;
  return (
    <div class="page">
      <header class="masthead">
        <span class="brand">Ralph</span>
        <span class="workspace">{report.workspace}</span>
        <span class="quiet">{dotted(report.branch, moment(report.createdAt))}</span>
        <button class="theme" title="Light or dark" aria-label="Light or dark" onClick={switchTheme} />
      </header>
      <main>
        {overview}
        {now}
        <Each as="p" class="notice warn" of={report.warnings} />
        {report.campaigns?.map((campaign) => (
          <Owners campaign={campaign} />
        ))}
        {isUnfinished && next}
        <Attention plans={report.plans} selection={selection} />
        {(report.plans.length > 1 || report.projects.length > 1) && <Plans report={report} selection={selection} />}
        {plan && <Plan key={plan.path} plan={plan} selection={selection} />}
        {!isUnfinished && next}
      </main>
    </div>
  );
}

function switchTheme(): void {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
}

function Plan({ plan, selection }: PlanProps): JSX.Element {
  const { phase, iteration } = selection;
  const { lastRun, attempts, parkedElsewhere } = plan;
  const parked = [
    ...attempts.map(({ iteration, what, show }) => ({ purpose: `Iteration ${iteration}: ${what}`, command: show })),
    ...parkedElsewhere.map(({ purpose, command }) => ({ purpose: `${purpose}: not in this clone`, command })),
  ];
  const where =
    parkedElsewhere.length > 0 ? 'Work that was not pushed is where the loop ran' : 'Not accepted, and not lost';
  const title = [`${plan.title || plan.path} `, <Standing plan={plan} />];
  return (
    <>
      <Section id="plan" title={title} aside={dotted(plan.project, plan.path)}>
        {plan.phases.length > 0 ? <Phases plan={plan} selection={selection} /> : <p class="foot">{plan.reason}</p>}
        {lastRun && (
          <div class="foot">
            <p class="quiet">{runInWords(lastRun)}</p>
            <Failures checks={lastRun.failures} />
          </div>
        )}
      </Section>

      <Campaign plan={plan} selection={selection} />

      {phase && <Review plan={plan} phase={phase} selection={selection} />}

      {iteration && <Timeline plan={plan} chosen={iteration} selection={selection} />}

      {parked.length > 0 && (
        <Section id="parked" title="Parked work" aside={where} card="parked">
          <Steps steps={parked} />
        </Section>
      )}
    </>
  );
}

function runInWords(run: RunReport): string {
  return dotted(
    `Latest run: ${moment(run.startedAt)}`,
    run.agent,
    `${count(run.phasesFinished, 'phase')} in ${count(run.iterations, 'iteration')}`,
    spent(run),
    run.outcome && `ended as ${run.outcome}`,
  );
}
