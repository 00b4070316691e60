import { ask, livesBy } from './asking.js';
import { shellWord } from './shell-word.js';
import type { ProcessInfo, System } from './system.js';

export const MACOS: System = {
  // `ps` drops the fraction of the second in which a process started.
  ...livesBy(
    (pid) => ask('ps', '-o', 'lstart=', '-p', String(pid)),
    (start) => (start ? Date.parse(`${start} UTC`) + 1000 : NaN),
  ),
  listProcesses,
  posixFiles: true,
  pauseSignal: 'SIGQUIT',
  quote: shellWord,
  longestArgument: 20_000,
  programEndings: () => '',
  python: { folder: 'bin', file: 'python', onPath: 'python3' },
  nxWrapper: './nx',
};

async function listProcesses(variable: string): Promise<ProcessInfo[] | undefined> {
  const { execa } = await import('execa');
  const withEnvironment = process.platform === 'darwin' ? '-axEww' : 'axeww';
  const ps = execa('ps', [withEnvironment, '-o', 'pid=,ppid=,pgid=,stat=,command='], { reject: false });
  const { stdout, failed } = await ps;
  if (failed) return undefined;
  const pattern = new RegExp(` ${variable}=(\\S*)`);
  return stdout.split('\n').flatMap((line) => {
    const [, pid, ppid, group, command = ''] = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.*)/.exec(line) ?? [];
    if (pid === undefined) return [];
    const tag = pattern.exec(command)?.[1];
    return [{ pid: Number(pid), ppid: Number(ppid), group: Number(group), tag, command: () => command }];
  });
}
