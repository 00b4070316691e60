import { render, type JSX } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { App } from './app.js';
import { dotted, spendOf, type Live, type LiveLane, type Report } from './data.js';
import { ChangeHeading, Diff } from './diff.js';
import { spent } from './format.js';
import { Pill } from './parts.js';

const EVERY_MS = 1000;
/** In pixels. A reader this near the end wants to follow it. */
const NEAR_END = 24;

/** The report as `ralph watch` serves it. Only data is replaced, so the reader's place and choices stay. */
function LiveApp({ first }: { first: Report }): JSX.Element {
  const [report, setReport] = useState(first);
  const [live, setLive] = useState<Live>();
  const [isLost, setLost] = useState(false);

  useEffect(() => {
    let revision: string | undefined;
    const poll = async (): Promise<void> => {
      const now = await ask<Live>('live');
      setLive(now);
      if (now.revision !== revision) setReport(await ask<Report>('report'));
      revision = now.revision;
      setLost(false);
    };
    const again = async (): Promise<void> => {
      if (!document.hidden) await poll().catch(() => setLost(true));
      setTimeout(again, EVERY_MS);
    };
    void again();
  }, []);

  const now = (
    <section aria-label="Now" class="now">
      {isLost && <p class="notice warn">"ralph watch" does not answer, so this page is no longer live.</p>}
      {live?.loops.length === 0 && !isLost && <p class="quiet">No loop is running. One that starts will show here.</p>}
      {live?.loops.map(({ plan, project, elapsedMs, usage, step, lanes }) => (
        <div key={plan}>
          <div class="heading">
            <h2>Now: {project ?? plan ?? 'a prompt'}</h2>
            <span class="quiet">{dotted(step ?? '', spent(spendOf({ ms: elapsedMs, usage })))}</span>
          </div>
          <div class="lanes">
            {lanes.map((lane) => (
              <Lane key={lane.folder} lane={lane} />
            ))}
          </div>
        </div>
      ))}
    </section>
  );
  return <App report={report} now={now} />;
}

async function ask<T>(path: string): Promise<T> {
  const response = await fetch(path);
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

function Lane({ lane: { folder, iteration, phase, roles, step, words, diff } }: { lane: LiveLane }): JSX.Element {
  const output = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => void (follows.current && output.current?.scrollTo(0, output.current.scrollHeight)), [words]);
  const onScroll = ({ currentTarget: pane }: { currentTarget: HTMLElement }): void => {
    follows.current = pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_END;
  };
  return (
    <article class="card lane" aria-label={phase ?? 'Between iterations'}>
      <header>
        <h3>
          {iteration !== null && <span class="quiet">Iteration {iteration} </span>}
          {phase ?? 'Between iterations'}
          {roles.map((role) => (
            <Pill tone="busy">{role}</Pill>
          ))}
        </h3>
        <p class="busy">{step}</p>
        <code class="quiet">{folder}</code>
      </header>
      {phase !== null && (
        <pre ref={output} tabIndex={0} onScroll={onScroll}>
          {words || 'The agent has said nothing yet.'}
        </pre>
      )}
      {diff && diff.files > 0 && [<ChangeHeading title="So far" of={diff} />, <Diff diff={diff} />]}
    </article>
  );
}

const report = JSON.parse(document.getElementById('report')?.textContent ?? '') as Report;
const page = 'live' in document.body.dataset ? <LiveApp first={report} /> : <App report={report} />;
render(page, document.body.appendChild(document.createElement('div')));
