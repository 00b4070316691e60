import type { AcpProgram } from '../program.js';

/** How Hermes begins the text that stands in for a reply when its provider has failed. */
const FAILURE =
  /^(Error: )?(HTTP [45]\d\d\b|Error code: [45]\d\d\b|API call failed after \d+ retries|Billing or credits exhausted|Provider temporarily unavailable)/;

export const hermes: AcpProgram = {
  name: 'hermes',
  install: 'Install it as https://hermes-agent.nousresearch.com/docs/getting-started/installation describes.',
  login: 'Run "hermes acp --setup".',
  acpArgs: ['acp'],
  // A model's own reply may begin the same way, but has one of Ralph's tags in it.
  isFailure: (message) => FAILURE.test(message) && !/<\/(promise|blocked|verdict|summary|plan)>/i.test(message),
};
