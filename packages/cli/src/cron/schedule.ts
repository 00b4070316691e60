import { Cron } from 'croner';
import { UsageError } from 'nx-ralph/internal';

const DAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const FORMS =
  'Write it like "every 10 minutes", "every 2 hours on weekdays", "daily at 2:30am" or "monday and friday at 18:00", or give five cron fields.';

const SHORTHANDS: Record<string, string> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
};
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');

/**
 * Turns words into cron's five fields, and refuses whatever it would have to guess at.
 *
 *     schedule = interval ["on" days] | ["every" | "on"] days "at" times | "at" times [["every" | "on"] days]
 *     interval = "hourly" | "every" [n] ("minutes" | "hours")
 */
export function toCron(schedule: string): string {
  const text = schedule.trim().toLowerCase().replace(/\s+/g, ' ');
  if (/^[\d*@]/.test(text) && !/^\d+(:\d+)? ?[ap]m|^\d+:/.test(text)) return checkRaw(text);

  const interval = /^(?:hourly|every (?:(\d+) ?)?(minute|min|hour)s?)(?: on (.+))?$/.exec(text);
  if (interval) {
    const [, amount = '1', unit = 'hour', days = 'day'] = interval;
    return `${every(Number(amount) * (unit === 'hour' ? 60 : 1))} * * ${weekdays(days)}`;
  }

  const { days = 'day', times } =
    /^at (?<times>.+?)(?: (?:every |on |(?=daily$))(?<days>.+))?$/.exec(text)?.groups ??
    /^(?:every |on )?(?<days>.+?) at (?<times>.+)$/.exec(text)?.groups ??
    {};
  if (times === undefined) throw new UsageError(`"${schedule}" is not a schedule that Ralph understands.`, FORMS);
  return `${timesOfDay(times)} * * ${weekdays(days)}`;
}

/** Cron starts counting afresh each hour and each day, so only an interval that divides them stays even. */
function every(minutes: number): string {
  const step = (n: number): string => (n === 1 ? '*' : `*/${n}`);
  if (minutes === 24 * 60) return '0 0';
  if (minutes < 60 && 60 % minutes === 0) return `${step(minutes)} *`;
  if (minutes % 60 === 0 && 24 % (minutes / 60) === 0) return `0 ${step(minutes / 60)}`;
  throw new UsageError(
    `One cron line cannot run every ${minutes % 60 === 0 ? `${minutes / 60} hours` : `${minutes} minutes`}.`,
    'Choose 1, 2, 3, 4, 5, 6, 10, 12, 15, 20 or 30 minutes, or 1, 2, 3, 4, 6, 8, 12 or 24 hours.',
  );
}

/** Cron pairs every minute of a line with every hour, so the times must be all of those pairs. */
function timesOfDay(text: string): string {
  const times = sorted(items(text).map(minuteOfDay));
  const minutes = sorted(times.map((time) => time % 60));
  const hours = sorted(times.map((time) => Math.floor(time / 60)));
  if (minutes.length * hours.length === times.length) return `${minutes.join()} ${hours.join()}`;
  throw new UsageError(`One cron line cannot run at just ${text}.`, 'Create one line for each time.');
}

function minuteOfDay(text: string): number {
  if (text === 'noon' || text === 'midnight') return text === 'noon' ? 12 * 60 : 0;
  const [, hours, minutes, half] = /^(\d\d?)(?::([0-5]\d))? ?([ap]m)?$/.exec(text) ?? [];
  const hour = Number(hours);
  if (half ? hour >= 1 && hour <= 12 : minutes !== undefined && hour <= 23) {
    return (half ? (hour % 12) + (half === 'pm' ? 12 : 0) : hour) * 60 + Number(minutes ?? 0);
  }
  throw new UsageError(`"${text}" is not a clear time of day.`, 'Write it like 9am, 9:30pm, 21:30, noon or midnight.');
}

function weekdays(text: string): string {
  const days = sorted(items(text).flatMap(daysIn));
  return days.length === 7 ? '*' : days.join().replace(/^1,2,3,4,5$/, '1-5');
}

function daysIn(text: string): number[] {
  if (text === 'day' || text === 'daily') return [...DAYS.keys()];
  if (/^weekdays?$/.test(text)) return [1, 2, 3, 4, 5];
  if (/^weekends?$/.test(text)) return [0, 6];
  const [from = -1, to = from, ...more] = text.split(/ to | through | ?- ?/).map(dayNumber);
  if (from < 0 || to < 0 || more.length > 0) throw new UsageError(`"${text}" is not a day of the week.`, FORMS);
  return Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, step) => (from + step) % 7);
}

function dayNumber(word: string): number {
  return DAYS.findIndex((day) => word.length >= 3 && `${day}s`.startsWith(word));
}

function items(list: string): string[] {
  return list.split(/,? and |, ?/);
}

function sorted(numbers: number[]): number[] {
  return [...new Set(numbers)].sort((a, b) => a - b);
}

/** Returns a cron expression in the syntax that every cron reads, or says what is wrong with it. */
function checkRaw(expression: string): string {
  const fields = SHORTHANDS[expression] ?? expression;
  try {
    // Some crons allow no names in a range or a list, and few know Croner's extensions, such as L and #.
    const plain = fields.replace(/[a-z]+/g, numberOf);
    const runs = [fields, plain].map((pattern) => new Cron(pattern, { mode: '5-part' }).nextRun());
    if (runs.includes(null)) throw new Error('its date never comes');
    if (/[^\d*/, -]/.test(plain)) throw new Error('not every cron reads it');
    return plain;
  } catch (error) {
    throw new UsageError(
      `"${expression}" is not a usable cron expression: ${(error as Error).message.replace(/^CronPattern: |\.$/g, '')}.`,
      'Give five fields: minute, hour, day of the month, month, day of the week. Or use words, as in "every 10 minutes".',
    );
  }
}

function numberOf(name: string): string {
  if (MONTHS.includes(name)) return String(MONTHS.indexOf(name) + 1);
  return name.length === 3 && dayNumber(name) >= 0 ? String(dayNumber(name)) : name;
}
