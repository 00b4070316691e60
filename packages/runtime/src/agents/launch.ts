import { DIRECT, type Launcher } from '../process/launcher.js';
import type { Command } from '../process/start.js';
import type { AgentRequest } from './agent.js';

export function launcherOf({ launcher = DIRECT }: AgentRequest): Launcher {
  return launcher;
}

export function purposeOf({ access }: AgentRequest): Command['purpose'] {
  return access === 'read' ? 'reading-agent' : 'agent';
}
