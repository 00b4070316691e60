// Generated from skill.schema.json by "npm run generate".

/**
 * Writes an agent skill that starts and stops Ralph from a chat, for Claude Code, Codex and Hermes.
 */
export interface SkillOptions {
  /**
   * Replace a skill file that differs from this version's.
   */
  force?: boolean;
}
