import { uptime } from 'node:os';
import { birthOf } from './list.js';

/** Linux counts a process's birth in hundredths of a second since the machine started. */
const TICKS = 100;

/** For how many milliseconds a process has run, at least. Undefined where the system won't tell. */
export async function ageOf(pid: number): Promise<number | undefined> {
  const birth = birthOf(pid);
  if (birth !== undefined) return (uptime() - Number(birth) / TICKS) * 1000;
  const { execa } = await import('execa');
  const elapsed = `((Get-Date) - (Get-Process -Id ${pid}).StartTime).ToString('d\\-hh\\:mm\\:ss')`;
  const { stdout = '' } = await (process.platform === 'win32'
    ? execa('powershell', ['-NoProfile', '-Command', elapsed], { reject: false })
    : execa('ps', ['-o', 'etime=', '-p', String(pid)], { reject: false }));
  const [found, days = 0, hours = 0, minutes = 0, seconds = 0] =
    /^(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)$/.exec(stdout.trim()) ?? [];
  return found
    ? (((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000
    : undefined;
}
