import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { amending, type Env, type Launcher } from '../process/start.js';
import { entriesOf, removeAll, replaceFile } from '../text/files.js';
import { shellWord } from '../text/words.js';

interface Mailbox {
  /** To lay over the agent's own. */
  env: Env;
  /** Lets the agent write the one folder that it must. */
  lentBy(launcher: Launcher): Launcher;
  /** Waits for the judgement that is under way. */
  close(): Promise<void>;
}

const POLL_MS = 50;

/** It needs no package, since a tree may have none. The installed program runs it too. */
const CLIENT = `import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import process from 'node:process';
const at = (path) => new URL(path, import.meta.url);
const id = crypto.randomUUID();
writeFileSync(at('questions/' + id), '');
console.log('Ralph is checking. If your shell times out, run this again: it joins the same check.');
while (existsSync(at('questions')) && !existsSync(at(id))) await new Promise((wake) => setTimeout(wake, ${POLL_MS}));
const { passed, text } = existsSync(at(id)) ? JSON.parse(readFileSync(at(id), 'utf8')) : { text: 'The call is over.' };
console.log(text);
process.exitCode = passed ? 0 : 1;
`;

/**
 * Gives one call its `ralph check`. Files cross every sandbox, which sockets do not. A question is only the name of a
 * file that Ralph never opens, and the answers lie where the sandbox lets no agent write.
 */
export function openMailbox(check: () => Promise<object>, env: Env, onBusy: () => void, parent = tmpdir()): Mailbox {
  const folder = realpathSync(mkdtempSync(join(parent, 'ralph-check-')));
  const [questions, client] = [join(folder, 'questions'), join(folder, 'check.mjs')];
  const pathName = Object.keys(env).find((name) => name.toUpperCase() === 'PATH') ?? 'PATH';
  const path = env[pathName] ?? '';
  const start = [process.execPath, ...('Deno' in globalThis ? ['run', '-A', '--no-config'] : []), client];
  const others = `[ "$1" = check ] || { PATH=${shellWord(path)}; exec ralph "$@"; }`;
  const script = `#!/bin/sh\n${others}\nexec ${start.map(shellWord).join(' ')}\n`;
  mkdirSync(questions);
  writeFileSync(client, CLIENT);
  writeFileSync(join(folder, 'ralph'), script, { mode: 0o755 });
  writeFileSync(join(folder, 'ralph.cmd'), `@if "%1"=="check" ("${start.join('" "')}") else exit /b 2\r\n`);

  const answered = new Set<string>();
  let judging: Promise<void> | undefined;
  const answer = async (names: string[]): Promise<void> => {
    // The claim will meet the same fault, and stop the run properly.
    const found = await check().catch((error: Error) => ({ text: `Ralph could not check: ${error.message}` }));
    for (const name of names) {
      answered.add(name);
      replaceFile(join(folder, name), JSON.stringify(found));
    }
    judging = undefined;
  };
  const timer = setInterval(() => {
    if (judging) return onBusy();
    const names = entriesOf(questions).flatMap(({ name }) =>
      /^[\da-f-]{36}$/.test(name) && !answered.has(name) ? name : [],
    );
    if (names.length > 0) judging = answer(names);
  }, POLL_MS);

  return {
    env: { [pathName]: folder + delimiter + path, RALPH_BIN: folder },
    lentBy: (launcher) => amending(launcher, ({ lent = [] }) => ({ lent: [...lent, questions] })),
    async close() {
      clearInterval(timer);
      await judging;
      removeAll(folder);
    },
  };
}
