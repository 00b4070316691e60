// Generated from skill.schema.json by "npm run generate".

/**
 * Writes an agent skill that starts and stops Ralph from a chat, for Claude Code, Codex and Hermes.
 */
export interface SkillOptions {
  /**
   * Also install `ralph check --hook` as a stop hook, for Claude Code and Codex.
   */
  hook?: boolean;
  /**
   * Replace a skill file that differs from this version's.
   */
  force?: boolean;
}
