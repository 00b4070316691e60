import type { Progress } from './progress.generated.js';

export function newProgress(now: Date): Progress {
  return {
    version: '1.0',
    generator: 'nx-ralph',
    created_at: now.toISOString(),
    iteration: 0,
    phases: [],
    completed_phases: [],
    logs: [],
    last_commit: null,
    verification_passed: false,
    auto_improve_counter: 0,
    settings: { max_iterations: 200, subagent_parallel: true, self_critique_enabled: true },
  };
}

export function formatJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
