import type { AcpProgram } from '../program.js';

/** Hermes Agent. */
export const hermes: AcpProgram = {
  name: 'hermes',
  install: 'Install Hermes Agent with its "acp" extra.',
  login: 'Run "hermes acp --setup".',
  acpArgs: ['acp'],
};
