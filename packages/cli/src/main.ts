import { asRalphError, EXIT_CODES, UsageError } from 'nx-ralph/internal';
import { warn } from './print.js';
import { runProgram } from './program.js';

runProgram(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (thrown: unknown) => {
    const error = asRalphError(thrown);
    // Anything else is a bug in Ralph, and keeps its stack trace.
    if (!error) throw thrown;
    warn(`ralph: ${error.message}\n${error.remedy}`);
    // From a stop hook, 2 would hold the agent for ever.
    process.exitCode =
      error instanceof UsageError && !process.argv.includes('--hook') ? EXIT_CODES.invalid : EXIT_CODES.failed;
  },
);
