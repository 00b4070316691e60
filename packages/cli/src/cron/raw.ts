import { Cron } from 'croner';
import { UsageError } from 'nx-ralph/internal';

const SHORTHANDS: Record<string, string> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
};
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const DAYS = 'sun mon tue wed thu fri sat'.split(' ');

/** Returns a cron expression in the syntax that every cron reads, or says what is wrong with it. */
export function checkRaw(expression: string): string {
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
  return DAYS.includes(name) ? String(DAYS.indexOf(name)) : name;
}
