/** All that differs between Linux, macOS and Windows, apart from the sandbox. Undefined always means "cannot tell". */
export interface System {
  /** The living processes, with the value of one variable each. It may leave out those older than `elder`. */
  listProcesses(variable: string, elder?: number): Promise<ProcessInfo[] | undefined>;
  /** Tells a process from a later one with the same id. */
  birthOf(pid: number): string | undefined;
  /** A birth that another implementation noted is not held against the process. */
  isAlive(pid: number, birth?: string): boolean;
  /** For how many milliseconds a process has run, at least. */
  ageOf(pid: number): number | undefined;
  /** Ends a process and its descendants, and tells whether it could. Present where there are no process groups and no signals. */
  endTree?(pid: number): Promise<boolean>;

  /** Files have modes, any can be flushed or replaced while it is open, and a link is the same for a file and a folder. */
  posixFiles: boolean;
  /** What Ctrl+\ or Ctrl+Break sends. */
  pauseSignal: NodeJS.Signals;
  /** One word for the shell that runs commands. */
  quote(word: string): string;
  /** The most characters that are passed as one argument. */
  longestArgument: number;
  /** The endings of programs, as in PATHEXT. */
  programEndings(env: Readonly<Record<string, string | undefined>>): string;
  /** Where a Python environment keeps its programs, its interpreter there, and the usual name on PATH. */
  python: { folder: string; file: string; onPath: string };
  /** Starts Nx in a workspace with no package.json. */
  nxWrapper: string;
}

export interface ProcessInfo {
  pid: number;
  ppid?: number;
  group?: number;
  /** The value of the variable that was asked for. */
  tag?: string;
  /** The program and its arguments, or on Windows the program's name alone. */
  command(): string;
  cwd?(): string | undefined;
}
