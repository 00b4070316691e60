import type { Emit } from '../events.js';
import { openJson, openJsonFile, openLogFile } from './files.js';
import type { OpenOutput, Output, OutputSetup } from './output.js';
import { openTerminal } from './print.js';
import { openWebhook } from './webhook.js';

const ON_SCREEN: readonly OpenOutput[] = [openTerminal, openJson];
/** A dry run writes and sends nothing, so it opens none of these. */
const ELSEWHERE: readonly OpenOutput[] = [openJsonFile, openLogFile, openWebhook];

/** Opens every output that the settings ask for. Throws a RalphError where a file cannot be opened. */
export function openOutputs(setup: OutputSetup): { emit: Emit; close(): Promise<void> } {
  const outputs: Output[] = [];
  const emit: Emit = (event) => {
    const time = new Date();
    for (const output of outputs) output.write(event, time);
  };
  // Last to first, so that the terminal is still there for what the others report as they close.
  const close = async (): Promise<void> => {
    for (let output = outputs.pop(); output; output = outputs.pop()) await output.close?.();
  };

  try {
    for (const open of setup.settings.dryRun ? ON_SCREEN : [...ON_SCREEN, ...ELSEWHERE]) {
      const output = open(setup, (message) => emit({ type: 'notice', level: 'warn', message }));
      if (output) outputs.push(output);
    }
  } catch (error) {
    void close();
    throw error;
  }
  return { emit, close };
}
