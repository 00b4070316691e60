import { ask, livesBy } from './asking.js';
import type { System } from './system.js';

/** Windows counts time in tenths of a microsecond since 1601. */
const MS_BEFORE_1970 = 11_644_473_600_000;

export const WINDOWS: System = {
  ...livesBy(
    (pid) => ask('powershell', '-NoProfile', '-Command', `(Get-Process -Id ${pid}).StartTime.ToFileTimeUtc()`),
    (start) => Number.parseFloat(start) / 10_000 - MS_BEFORE_1970,
  ),
  async listProcesses() {
    const rows = [...(ask('tasklist', '/fo', 'csv', '/nh') ?? '').matchAll(/^"([^"]*)","(\d+)"/gm)];
    return rows.length > 0 ? rows.map(([, name = '', pid]) => ({ pid: Number(pid), command: () => name })) : undefined;
  },
  async endTree(pid) {
    const { execa } = await import('execa');
    return !(await execa('taskkill', ['/pid', String(pid), '/t', '/f'], { reject: false, stdio: 'ignore' })).failed;
  },
  posixFiles: false,
  pauseSignal: 'SIGBREAK',
  quote: (word) => `"${word.replaceAll('"', '""')}"`,
  // A whole command may have 8,191.
  longestArgument: 2000,
  programEndings: (env) => env.PATHEXT ?? '.EXE;.CMD;.BAT',
  python: { folder: 'Scripts', file: 'python.exe', onPath: 'python' },
  nxWrapper: '.\\nx.bat',
};
