import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { test } from 'uvu';
import { folderWith } from '../../../../tools/fixtures/folder.js';
import { readFileSync } from 'node:fs';
import { cronCommand } from '../commands/create-cron.js';
import { toCron } from './schedule.js';

test('words become the cron fields that mean the same', () => {
  const schedules = {
    'every minute': '* * * * *',
    ' Every  10 Minutes ': '*/10 * * * *',
    'every 120 min': '0 */2 * * *',
    hourly: '0 * * * *',
    'every 24 hours': '0 0 * * *',
    'every 2 hours on weekdays': '0 */2 * * 1-5',
    'daily at 2:30am': '30 2 * * *',
    'every day at 12am': '0 0 * * *',
    'at 12:15 pm daily': '15 12 * * *',
    'at noon and midnight': '0 0,12 * * *',
    'every weekday at 09:05': '5 9 * * 1-5',
    'at 9pm on weekends': '0 21 * * 0,6',
    'on mondays, wed and Friday at 18:00': '0 18 * * 1,3,5',
    'friday to monday at 7am': '0 7 * * 0,1,5,6',
    '*/5 9-17 * jan-mar MON-FRI': '*/5 9-17 * 1-3 1-5',
    '0 0 29 2 *': '0 0 29 2 *',
    '@daily': '0 0 * * *',
  };
  for (const [words, cron] of Object.entries(schedules)) assert.equal(toCron(words), cron, words);
});

test('what one cron line cannot say is refused', () => {
  for (const words of [
    'every 7 minutes',
    'every 90 minutes',
    'every 5 hours',
    'every 48 hours',
    'every 0 minutes',
    'daily at 9:00 and 17:30',
  ]) {
    assert.throws(() => toCron(words), /One cron line cannot/, words);
  }
});

test('what would need a guess is refused', () => {
  const unclear = [
    ...[
      '',
      'daily',
      'every monday',
      'daily at 9',
      'daily at 13pm',
      'daily at 24:00',
      'daily at 9:60',
      'daily at 9am UTC',
    ],
    ...[
      'every 30 seconds',
      'every 1.5 hours',
      'every 2 days at 9am',
      'every other monday at 9am',
      'every month at 9am',
    ],
    ...['every 10 minutes except sundays', 'weekdays except friday at 9am', 'mon-wed-fri at 9am', '10 minutes'],
    ...[
      '* * * *',
      '* * * * * *',
      '60 * * * *',
      '*/0 * * * *',
      '*/90 * * * *',
      '5-1 * * * *',
      '5/2 * * * *',
      '0 0 30 2 *',
    ],
    ...['0 0 L * *', '0 0 * 1jan *', '@reboot', '* * * * *;id'],
  ];
  for (const words of unclear) assert.throws(() => toCron(words), { name: 'UsageError' }, words);
});

test('any word reaches the program unchanged, through cron or a shell alone', () => {
  const folder = folderWith();
  const word = fc.string({ unit: fc.constantFrom(...'%\\\'" $`;a~*#'), maxLength: 8 });
  const words = fc.sample(word, { seed: 1, numRuns: 300 });
  const lines = (log: string) => cronCommand({ folder, env: {}, words: ['printf', '%s\\n', ...words], log });
  // Cron drops the backslash before a percent sign or a backslash, and ends the command at a bare percent sign.
  const asCronReads = (line: string) =>
    line.replace(/\\(.)|%.*/g, (all, next) => (!next ? '' : '%\\'.includes(next) ? next : all));
  execFileSync('/bin/sh', ['-c', lines(`${folder}/shell`)]);
  execFileSync('/bin/sh', ['-c', asCronReads(lines(`${folder}/cron`))]);
  for (const log of ['shell', 'cron']) assert.equal(readFileSync(`${folder}/${log}`, 'utf8'), `${words.join('\n')}\n`);
});

test.run();
