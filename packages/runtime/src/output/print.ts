import type { LogLevel, RalphEvent, RunInfo, RunResult } from '../events.js';
import type { Settings } from '../options/options.generated.js';
import type { Env } from '../process/start.js';
import { oneLine, plain } from '../text/words.js';
import { Activity } from './activity.js';
import { seconds } from './figures.js';
import { DONE_MARKER, defuse } from './escape.js';
import { heading, linesOf, type Look } from './lines.js';
import type { OpenOutput, Output } from './output.js';
import { Page } from './page.js';
import { painterFor, type Paint, type Style, type Terminal } from './terminal.js';
import { outcomeLines, Summary } from './summary.js';

const LEVELS: Record<LogLevel, { rank: number; style: Style }> = {
  debug: { rank: 0, style: 'dim' },
  info: { rank: 1, style: 'dim' },
  warn: { rank: 2, style: 'yellow' },
  error: { rank: 3, style: 'red' },
};
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const TICK_MS = 200;
const FIRST_SIGN_MS = 10_000;
const NEXT_SIGN_MS = 30_000;

/** The run in words. Under `json`, only what belongs on standard error: diagnostics and a failure. */
export const openTerminal: OpenOutput = ({ settings, env, terminal }) =>
  terminal && new Printer(terminal, settings, env);

class Printer implements Output {
  private readonly page: Page;
  private readonly paint: Record<keyof Terminal, Paint>;
  private readonly activity = new Activity();
  private readonly summary = new Summary();
  private ticker?: ReturnType<typeof setInterval>;
  /** The loop's name, where others print to the same place. */
  private label?: string;
  private inGroup = false;
  private minutesLeft?: number;
  private signsOfLife = 0;

  constructor(
    terminal: Terminal,
    private readonly settings: Settings,
    private readonly env: Env,
  ) {
    this.paint = { stdout: painterFor(terminal.stdout, env), stderr: painterFor(terminal.stderr, env) };
    this.page = new Page(terminal, this.paint.stdout);
    const inCi = env.CI !== undefined && !['', '0', 'false'].includes(env.CI);
    this.page.live = terminal.stdout.isTTY === true && env.TERM !== 'dumb' && !inCi && !settings.json;
  }

  write(event: RalphEvent, time: Date): void {
    if (event.type === 'notice') return this.diagnose(event.level, event.message, time);
    if (event.type === 'run_end') return this.end(event);
    if (this.settings.json) return;

    if (event.type === 'run_start') this.begin(event);
    this.activity.note(event, time.getTime());
    this.summary.note(event);
    this.tell(event);
    if (event.type === 'wait') this.minutesLeft = undefined;
    if (event.type === 'dry_run') return;
    this.ticker ??= setInterval(() => this.tick(Date.now()), TICK_MS).unref();
    this.tick(time.getTime());
  }

  close(): void {
    clearInterval(this.ticker);
    this.page.finishLines();
    this.page.showStatus('');
    this.endGroup();
  }

  private begin({ parallel, project, plan }: RunInfo): void {
    if (!parallel) return;
    this.label = oneLine(project ?? plan ?? 'prompt', 40);
    this.page.shared = true;
    // Nx's terminal interface gives each task a screen of its own. Without it, tasks share one.
    if (this.underNx && this.env.NX_TUI !== 'true') {
      this.page.showStatus('');
      this.page.live = false;
    }
  }

  private tell(event: RalphEvent): void {
    const prefix = this.prefix('iteration' in event ? event.iteration : 0);
    if (event.type === 'agent_text' || event.type === 'agent_reasoning') {
      const key = `${event.iteration} ${event.role} ${event.type}`;
      const style = event.type === 'agent_reasoning' ? 'dim' : undefined;
      this.page.finishLines((other) => other !== key && other.startsWith(`${event.iteration} `));
      return this.page.stream({ key, gutter: defuse(`${prefix}  │ `), style }, event.text);
    }

    if (event.type === 'iteration_start') {
      if (this.env.GITHUB_ACTIONS === 'true' && !this.underNx && !this.page.shared) {
        return this.startGroup(heading(event.iteration, event.phase));
      }
      if (!this.page.shared) this.page.print('');
    }
    if (event.type === 'iteration_end') this.endGroup();
    const lines = linesOf(event, this.look(prefix));
    if (lines.length > 0 && 'iteration' in event) this.page.finishLines((key) => key.startsWith(`${event.iteration} `));
    this.print(lines, prefix);
  }

  /** Moves the live line on. Where there is none, a wait is counted down in lines, less often while it is long. */
  private tick(now: number): void {
    if (this.page.live) {
      return this.page.showStatus(`${SPINNER[Math.floor(now / TICK_MS) % SPINNER.length]} ${this.activity.line(now)}`);
    }
    this.showLife(now);
    const left = this.activity.secondsLeft(now);
    if (left === undefined) return;
    const minutes = left > 600 ? Math.ceil(left / 600) * 10 : Math.ceil(left / 60);
    if (minutes !== this.minutesLeft) this.print([`  ${this.activity.countdown(now)}`], this.prefix());
    this.minutesLeft = minutes;
  }

  /** Checks print nothing until they end. Without this, a log looks hung, and some CI services end the job. */
  private showLife(now: number): void {
    const ms = now - (this.activity.silentSince ?? now);
    const signs = ms < FIRST_SIGN_MS ? 0 : 1 + Math.floor(ms / NEXT_SIGN_MS);
    if (signs > this.signsOfLife)
      this.print([`  ${this.activity.steps()} · ${seconds(Math.floor(ms / 1000))}`], this.prefix());
    this.signsOfLife = signs;
  }

  private diagnose(level: LogLevel, message: string, time: Date): void {
    if (LEVELS[level].rank < LEVELS[this.settings.logLevel].rank) return;
    const paint = this.paint.stderr;
    const start = `${paint('dim', time.toTimeString().slice(0, 8))} ${paint(LEVELS[level].style, level)} `;
    const [first = '', ...rest] = plain(message).trimEnd().split('\n');
    this.print([start + first, ...rest.map((line) => `  ${line}`)], this.prefix(), 'stderr');
  }

  private end(result: RunResult): void {
    this.close();
    const prefix = this.prefix();
    const { json } = this.settings;
    if (!json) this.print(this.summary.lines(result, this.look(prefix)), prefix);
    const to = result.exitCode === 0 ? 'stdout' : 'stderr';
    if (!json || to === 'stderr') this.print(outcomeLines(result, this.paint[to]), prefix, to);
    if (!json && result.outcome === 'done' && result.verified) this.page.printExactly(DONE_MARKER);
  }

  private startGroup(title: string): void {
    this.endGroup();
    this.page.printExactly(`::group::${defuse(title).replaceAll('%', '%25')}`);
    this.inGroup = true;
  }

  private endGroup(): void {
    if (this.inGroup) this.page.printExactly('::endgroup::');
    this.inGroup = false;
  }

  private print(lines: string[], prefix: string, to: keyof Terminal = 'stdout'): void {
    if (lines.length > 0) this.page.print(lines.map((line) => this.paint[to]('dim', prefix) + line).join('\n'), to);
  }

  private prefix(iteration = 0): string {
    if (this.label === undefined) return '';
    // With `--output-style=stream`, Nx puts the project before every line itself.
    const name = this.underNx && this.env.NX_PREFIX_OUTPUT === 'true' ? [] : [this.label];
    const parts = iteration > 0 && this.settings.concurrency > 1 ? [...name, `#${iteration}`] : name;
    return parts.length > 0 ? `[${parts.join(' ')}] ` : '';
  }

  private look(prefix: string): Look {
    const columns = this.page.live ? this.page.columns : 160;
    return { paint: this.paint.stdout, columns: Math.max(20, columns - prefix.length) };
  }

  /** Nx groups a task's output itself, and GitHub's groups do not nest. */
  private get underNx(): boolean {
    return this.env.NX_TASK_TARGET_PROJECT !== undefined;
  }
}
