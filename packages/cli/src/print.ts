import { defuse, defuseJson, writeTo } from 'nx-ralph/internal';

/** Prints lines that may hold text from a plan or an agent. */
export function print(...lines: string[]): void {
  printExactly(defuse(lines.join('\n')));
}

/** For text that another program reads, and that must not be altered. */
export function printExactly(text: string): void {
  writeTo(process.stdout, `${text}\n`);
}

export function printJson(value: unknown): void {
  printExactly(defuseJson(JSON.stringify(value, null, 2)));
}

/** Prints to standard error. */
export function warn(...lines: string[]): void {
  writeTo(process.stderr, `${defuse(lines.join('\n'))}\n`);
}
