import {
  isClosing,
  usageOf,
  type CheckResult,
  type ExperimentKind,
  type IterationRecord,
  type PhaseRef,
  type RalphEvent,
  type Refusal,
  type RoleResult,
  type RunInfo,
} from '../events.js';
import { proofLines } from '../proof.js';
import { clip, count, listSome, oneLine, plain } from '../text/words.js';
import { checksRun, dotted, duration, spending, tally } from './figures.js';
import { fit, type Paint, type Style } from './terminal.js';

type EventOf<Type> = Extract<RalphEvent, { type: Type }>;

export interface Look {
  paint: Paint;
  columns: number;
  /** Output and findings are shown whole. */
  inFull?: boolean;
}

export const MARKS: Record<IterationRecord['result'], [sign: string, style: Style]> = {
  completed: ['✓', 'green'],
  approved: ['✓', 'green'],
  progress: ['→', 'cyan'],
  unchanged: ['–', 'yellow'],
  interrupted: ['–', 'yellow'],
  blocked: ['!', 'yellow'],
  refused: ['✗', 'red'],
  dropped: ['✗', 'red'],
  error: ['✗', 'red'],
};

export const EXPERIMENTS: Record<ExperimentKind, string> = {
  'old-checks': 'old checks on the new source',
  'old-source': 'new checks on the old source',
  base: 'checks before the change',
  control: 'tests before the mutants',
  'moved-test': 'a moved test, made to fail',
  mutant: 'trying mutants',
};

/** The agent gets the whole of a failure; the terminal only enough to follow along. */
const FAILURES_SHOWN = 2;
const LINES_SHOWN = 8;
/** Stack frames, and what package managers and Nx add to any failure. They would crowd its cause out. */
const BOILERPLATE =
  /^\s+at .*(:\d+\)?|<anonymous>\))( \{)?$|^npm (error|ERR!) (Lifecycle|code \d|path|workspace|location|command)|^\W*ELIFECYCLE|^Warning: command ".*" exited/;

/** How test runners head a failed test, the most telling first: Jest, Vitest, pytest, Go, Cargo, Karma, Node, Mocha and TAP. */
const FAILED_TEST = [
  /^\s*● (?!Console)|^\s*FAIL .* > |^_{3,} \S.* _{3,}$|^\s*--- FAIL: |^---- .* stdout ----$|\) \S.* FAILED$/,
  /^\s*([✖✗✕×] (?!failing tests|\d+ problem)|not ok \d|FAIL )/,
  /^\s*\d+ failing$/,
];

/** The whole lines that tell of an event. Streamed text, diagnostics and the end of a run are printed elsewhere. */
export function linesOf(event: RalphEvent, look: Look): string[] {
  const { paint, columns } = look;
  switch (event.type) {
    case 'run_start':
      return opening(event, paint);
    case 'iteration_start':
      return [paint('bold', heading(event.iteration, event.phase))];
    case 'role_start': {
      const who = oneLine(dotted(event.agent, event.model));
      return [`  ${paint('cyan', event.role)}${paint('dim', who && ` · ${who}`)}`];
    }
    case 'agent_tool_call':
      if (look.inFull) return quote(linesIn(`▸ ${event.tool} ${event.input}`), look);
      return [paint('dim', fit(`  │ ▸ ${oneLine(event.tool, 60)} ${oneLine(event.input, 500)}`.trimEnd(), columns))];
    case 'agent_tool_result':
      return toolResult(event, look);
    case 'role_end':
      return [roleEnd(event, paint)];
    case 'verify_end':
      return verification(event, look);
    case 'experiment_end':
      return experiment(event, paint);
    case 'commit':
      return [paint('dim', `  ${event.sha.slice(0, 7)} ${oneLine(event.subject)}`)];
    case 'diff_stat':
      return linesIn(event.text).map((line) => `    ${line.trim()}`);
    case 'iteration_end':
      return [
        ...event.refusals
          .filter((refusal) => !repeatsCheck(refusal, event))
          .flatMap((refusal) => refused(refusal, look)),
        ...event.notes.map((note) => paint('yellow', `  ! ${oneLine(note, 500)}`)),
        ...evidence(event, look),
        ending(event, paint),
      ];
    case 'wait':
      return [paint('yellow', `  ${oneLine(event.message, 500)}`)];
    case 'dry_run':
      return plain(event.text).trimEnd().split('\n');
    default:
      return [];
  }
}

export function heading(iteration: number, phase: PhaseRef): string {
  return `Iteration ${iteration} · ${phaseNumber(phase)} · ${oneLine(phase.title, 100)}`;
}

export function phaseNumber({ position, total }: PhaseRef): string {
  return isClosing({ position }) ? 'closing' : `phase ${position} of ${total}`;
}

export function andMore({ together = [] }: Pick<IterationRecord, 'together'>): string {
  return together.length > 0 ? ` and ${together.length} more` : '';
}

function opening({ mode, plan, project, agent, roles, phasesDone, phasesTotal }: RunInfo, paint: Paint): string[] {
  const task = roles.includes('planner') ? 'planning' : 'prompt';
  const subject =
    mode === 'prompt' ? task : dotted(project, plan, `${phasesDone} of ${count(phasesTotal, 'phase')} done`);
  return [
    `${paint('bold', 'Ralph')} · ${oneLine(subject, 500)}`,
    paint('dim', `agent: ${oneLine(agent, 100)} · roles: ${roles.join(', ')}`),
  ];
}

function toolResult({ output, failed }: EventOf<'agent_tool_result'>, look: Look): string[] {
  const { paint, columns, inFull } = look;
  const sign = failed ? '✗ ' : '';
  if (inFull) return quote(linesIn(sign + output), look, '  ');
  const lines = output.trim().split('\n');
  const more = lines.length > 1 ? ` (+${count(lines.length - 1, 'line')})` : '';
  const first = oneLine(lines[0] ?? '', 500);
  if (first === '' && !failed) return [];
  const text = fit(sign + first, Math.max(10, columns - 6 - more.length)) + more;
  return [paint('dim', '  │   ') + paint(failed ? 'red' : 'dim', text)];
}

function roleEnd({ role, result, ms, usage }: RoleResult, paint: Paint): string {
  const style = ['claimed', 'replied', 'approved'].includes(result) ? undefined : 'yellow';
  const figures = dotted(duration(ms), spending(usage));
  return paint('dim', '  └ ') + paint(style, `${role}: ${result}`) + paint('dim', ` · ${figures}`);
}

function verification({ scope, part, passed, checks, ms }: EventOf<'verify_end'>, look: Look): string[] {
  const failures = checks.filter(({ status, excused }) => status === 'failed' && !excused);
  const most = look.inFull ? Infinity : FAILURES_SHOWN;
  const shown = failures.slice(0, most).flatMap((check) => failure(check, look));
  const rest = failures.slice(most).map(({ name }) => oneLine(name, 60));
  if (rest.length > 0) shown.push(look.paint('red', `  ✗ also failed: ${listSome(rest)}`));
  const allowed = checks.flatMap(({ name, status, excused }) => (status === 'failed' && excused ? oneLine(name) : []));
  if (allowed.length > 0) shown.push(look.paint('yellow', `  ! ${listSome(allowed)} failed, which is allowed`));
  for (const { name } of checks.filter(({ flaky }) => flaky))
    shown.push(look.paint('yellow', `  ! ${oneLine(name)} is flaky: it failed, and passed on a rerun`));
  // The line that ends the iteration sums up the checks of its change.
  if (scope === 'change') return shown;
  const sign = checks.length === 0 ? '–' : passed ? look.paint('green', '✓') : look.paint('red', '✗');
  const name =
    scope === 'final' ? 'Final verification' : part === 'dependents' ? 'Baseline of the dependents' : 'Baseline';
  return [...shown, `${sign} ${dotted(name, checksRun(tally(checks)), duration(ms))}`];
}

function failure({ name, output = '' }: CheckResult, look: Look): string[] {
  const lines = linesIn(output);
  const shown = look.inFull ? lines : excerptOf(lines.filter((line) => !BOILERPLATE.test(line)));
  return [look.paint('red', `  ✗ ${oneLine(name)} failed`), ...quote(shown, look)];
}

/** From the first failed test on. Where none is named, the end. */
function excerptOf(lines: string[]): string[] {
  const start = FAILED_TEST.map((pattern) => lines.findIndex((line) => pattern.test(line))).find((at) => at >= 0);
  return lines.slice(Math.min(start ?? Infinity, Math.max(0, lines.length - LINES_SHOWN))).slice(0, LINES_SHOWN);
}

/** The failure was shown, with its output, when the checks ended. */
function repeatsCheck({ rule, message }: Refusal, { checks }: IterationRecord): boolean {
  return rule === 'checks' && checks.some(({ name }) => message === `${oneLine(name)} failed.`);
}

function refused({ rule, message, detail = '' }: Refusal, look: Look): string[] {
  const lines = rule === 'checks' ? [] : linesIn(detail);
  const findings = look.inFull ? lines : rule === 'commit' ? excerptOf(lines) : lines.slice(0, LINES_SHOWN);
  return [look.paint('red', `  ✗ refused (${oneLine(rule)}): ${oneLine(message, 500)}`), ...quote(findings, look)];
}

/** The mutants are summed up with the iteration. */
function experiment({ kind, checks, ms }: EventOf<'experiment_end'>, paint: Paint): string[] {
  if (kind === 'mutant' || kind === 'control') return [];
  const failed = checks.filter(({ status }) => status === 'failed').map(({ name }) => oneLine(name, 60));
  const result = failed.length > 0 ? `${listSome(failed, 3)} failed` : checks.length > 0 ? 'passed' : 'nothing ran';
  return [paint('dim', `  ${dotted(`${EXPERIMENTS[kind]}: ${result}`, duration(ms))}`)];
}

/** The line that ends the iteration has the grade. This says why, where there is more to say than that it is proven. */
function evidence({ proof, result }: IterationRecord, { paint, inFull }: Look): string[] {
  if (!proof || result === 'refused') return [];
  const lines = proofLines({ ...proof, criteria: [] }).slice(proof.grade === 'proven' ? 1 : 0);
  const more = inFull ? [] : lines.splice(LINES_SHOWN);
  if (more.length > 0) lines.push(`and ${more.length} more, in "ralph report"`);
  return lines.map((line) => paint('dim', `  ${oneLine(line, 300)}`));
}

function ending(record: EventOf<'iteration_end'>, paint: Paint): string {
  const [sign, style] = MARKS[record.result];
  const result = record.result === 'progress' ? 'in progress' : record.result;
  return dotted(
    paint(style, `${sign} ${phaseNumber(record.phase)}${andMore(record)} ${result}`),
    record.proof && paint(record.proof.grade === 'proven' ? undefined : 'yellow', record.proof.grade),
    record.measure?.after !== undefined && `measure ${record.measure.before} → ${record.measure.after}`,
    checksRun(tally(record.checks)),
    record.commit ? `commit ${record.commit.slice(0, 7)}` : 'no commit',
    duration(record.ms),
    spending(usageOf(record)),
  );
}

function linesIn(text: string): string[] {
  return plain(text)
    .split('\n')
    .filter((line) => line.trim() !== '');
}

function quote(lines: string[], { paint, inFull }: Look, indent = ''): string[] {
  return lines.map((line) => paint('dim', `  │ ${indent}${clip(line.trimEnd(), inFull ? Infinity : 300)}`));
}
