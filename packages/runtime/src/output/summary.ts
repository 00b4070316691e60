import {
  addUsage,
  isClosing,
  usageOf,
  type IterationRecord,
  type RalphEvent,
  type RunResult,
  type Usage,
} from '../events.js';
import { gradesText, type Grade } from '../proof.js';
import { listSome, oneLine, plain } from '../text/words.js';
import { checksRun, dollars, duration, spending, tally, tokens } from './figures.js';
import { fit, table, widthOf, type Paint } from './terminal.js';
import { andMore, MARKS, type Look } from './lines.js';

interface Figures {
  attempts: number;
  commits: number;
  ms: number;
  usage?: Usage;
}

type Row = Figures & { name: string; result: IterationRecord['result']; grade?: Grade };

/** Adds a run up, phase by phase, for its closing table. */
export class Summary {
  private readonly phases = new Map<string, Row>();
  private checks = tally([]);
  private readonly flaky = new Set<string>();

  note(event: RalphEvent): void {
    if (event.type === 'verify_end') {
      this.checks = tally(event.checks, this.checks);
      for (const { name, flaky } of event.checks) if (flaky) this.flaky.add(oneLine(name, 60));
    }
    if (event.type !== 'iteration_end') return;
    const { phase } = event;
    const before = this.phases.get(phase.key);
    this.phases.set(phase.key, {
      name: isClosing(phase) ? 'Closing' : `${phase.position}. ${oneLine(phase.title, 60)}${andMore(event)}`,
      // A deslop pass that finds nothing to do leaves the approval standing.
      result: before?.result === 'approved' && event.result === 'unchanged' ? 'approved' : event.result,
      grade: event.result === 'completed' ? event.proof?.grade : undefined,
      attempts: (before?.attempts ?? 0) + 1,
      commits: (before?.commits ?? 0) + (event.commit ? 1 : 0),
      ms: (before?.ms ?? 0) + event.ms,
      usage: addUsage(before?.usage, usageOf(event)),
    });
  }

  /** Empty for a run with no iteration. The total time also holds what lies between iterations. */
  lines(result: RunResult, { paint, columns }: Look): string[] {
    const phases = [...this.phases.values()];
    if (phases.length === 0) return [];
    const attempts = phases.reduce((sum, phase) => sum + phase.attempts, 0);
    const commits = phases.reduce((sum, phase) => sum + phase.commits, 0);
    const total: Figures = { attempts, commits, ms: result.ms, usage: result.usage };

    const width = 3 + (total.usage ? 1 : 0) + (total.usage?.costUsd === undefined ? 0 : 1);
    const cells = ({ attempts, commits, ms, usage }: Figures): string[] =>
      [String(attempts), String(commits), duration(ms), tokens(usage), dollars(usage)].slice(0, width);
    const head = ['Attempts', 'Commits', 'Time', 'Tokens', 'Cost'].slice(0, width);
    const gradeWidth = Math.max(...phases.map(({ grade }) => (grade ? grade.length + 2 : 0)));
    const graded = (text = ''): string[] => (gradeWidth > 0 ? [text] : []);
    const room = Math.max(16, columns - 6 - gradeWidth - widthOf(table([head, cells(total)], 0)[0] ?? ''));

    const rows = phases.map(({ name, result, grade, ...figures }) => {
      const [sign, style] = MARKS[result];
      return [`${paint(style, sign)} ${fit(name, room)}`, ...graded(grade), ...cells(figures)];
    });
    const [top = '', ...body] = table(
      [['  Phase', ...graded('Proof'), ...head], ...rows, ['  Total', ...graded(), ...cells(total)]],
      1 + graded().length,
    );
    const spenders = Object.entries(result.usageByAgent ?? {});
    const byAgent =
      spenders.length > 1 ? spenders.map(([agent, usage]) => `  ${oneLine(agent)}: ${spending(usage)}`) : [];
    const bottom = body.pop() ?? '';
    return [
      '',
      paint('dim', top),
      ...body,
      paint('bold', bottom),
      ...byAgent.map((line) => paint('dim', line)),
      paint('dim', `  ${checksRun(this.checks)}`),
      ...(this.flaky.size > 0 ? [paint('yellow', `  Flaky: ${listSome([...this.flaky])}`)] : []),
      ...(result.proof ? [`  ${gradesText(result.proof)}`] : []),
      '',
    ];
  }
}

/** The outcome by name, and what to do about it. */
export function outcomeLines(result: RunResult, paint: Paint): string[] {
  const { outcome, exitCode, message, remedy, attempts, next } = result;
  const style = exitCode === 0 ? 'green' : exitCode === 1 || outcome === 'invalid' ? 'red' : 'yellow';
  return [
    `${paint(style, `${outcome}:`)} ${plain(message)}`,
    plain(remedy ?? ''),
    attempts.length > 0 ? `Unaccepted work is kept at ${plain(listSome(attempts, 3))}` : '',
    next ? `Next: ${paint('bold', plain(next))}` : '',
  ]
    .filter((text) => text !== '')
    .flatMap((text) => text.split('\n'));
}
