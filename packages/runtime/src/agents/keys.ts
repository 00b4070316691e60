import { PROGRAMS } from './choose.js';

const ANY_MODEL_KEY =
  /^(ANTHROPIC|OPENAI|CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|OPENROUTER|XAI|MISTRAL|DEEPSEEK|GROQ)_(API_KEY|AUTH_TOKEN)$/;

/** Whether an agent may take this variable for the key to its model. */
export function isModelKey(variable: string, agent: string): boolean {
  return PROGRAMS.find(({ name }) => name === agent)?.keys?.includes(variable) ?? ANY_MODEL_KEY.test(variable);
}
