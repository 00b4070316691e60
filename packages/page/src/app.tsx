import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Attention, NextSteps } from './attention.js';
import { Owners } from './campaign.js';
import type { Report } from './data.js';
import { dotted, moment } from './format.js';
import { Overview } from './overview.js';
import { Plan } from './plan.js';
import { Plans } from './plans.js';
import { useSelection } from './selection.js';
import { Each } from './parts.js';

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
