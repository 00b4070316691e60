import { UsageError } from 'nx-ralph/internal';

interface Field {
  name: string;
  least: number;
  most: number;
  /** The names of its values, from the least. */
  words?: string[];
}

const FIELDS: readonly Field[] = [
  { name: 'minute', least: 0, most: 59 },
  { name: 'hour', least: 0, most: 23 },
  { name: 'day of the month', least: 1, most: 31 },
  { name: 'month', least: 1, most: 12, words: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'day of the week', least: 0, most: 7, words: 'sun mon tue wed thu fri sat'.split(' ') },
];
const SHORTHANDS: Record<string, string> = {
  '@hourly': '0 * * * *',
  '@daily': '0 0 * * *',
  '@weekly': '0 0 * * 0',
  '@monthly': '0 0 1 * *',
  '@yearly': '0 0 1 1 *',
};
const MONTH_LENGTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/** Returns a cron expression in the syntax that every cron reads, or says what is wrong with it. */
export function checkRaw(expression: string): string {
  const fields = (SHORTHANDS[expression] ?? expression).split(' ');
  if (fields.length !== FIELDS.length) {
    const names = FIELDS.map(({ name }) => name).join(', ');
    throw new UsageError(
      `"${expression}" is not a cron expression.`,
      `Give five fields: ${names}. Or use words, as in "every 10 minutes".`,
    );
  }
  const checked = FIELDS.map((field, at) => checkField(fields[at] ?? '', field));

  const [, , days = [], months = []] = checked.map(({ values }) => values);
  const comes = months.some((month) => days.some((day) => day <= (MONTH_LENGTHS[month - 1] ?? 0)));
  if (!comes) throw new UsageError(`"${expression}" names a date that never comes.`, 'Correct the day or the month.');
  return checked.map(({ text }) => text).join(' ');
}

function checkField(given: string, { name, least, most, words = [] }: Field): { text: string; values: number[] } {
  // Some crons allow no names in a range or a list.
  const text = given.replace(/[a-z]+/g, (word) => (words.includes(word) ? String(words.indexOf(word) + least) : word));
  const values = text.split(',').flatMap((part) => {
    const [whole, single, from = single ?? least, to = single ?? most, step = 1] =
      /^(?:(\d+)|(?:\*|(\d+)-(\d+))(?:\/(\d+))?)$/.exec(part) ?? [];
    if (
      !whole ||
      /\d[a-z]|[a-z]\d/.test(given) ||
      +from < least ||
      +to > most ||
      +from > +to ||
      +step < 1 ||
      +step > most
    ) {
      throw new UsageError(
        `"${given}" is not a ${name} that cron reads.`,
        `Give *, or numbers and ranges from ${least} to ${most}.`,
      );
    }
    return Array.from({ length: Math.floor((+to - +from) / +step) + 1 }, (_, n) => +from + n * +step);
  });
  return { text, values };
}
