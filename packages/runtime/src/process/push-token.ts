/** Holds the token with which Ralph fetches and pushes. */
export const PUSH_TOKEN = 'RALPH_PUSH_TOKEN';

/** No process inherits the token: agents, checks and hooks all run code that an agent wrote. */
export function withoutPushToken({ [PUSH_TOKEN]: token, ...env }: Readonly<NodeJS.ProcessEnv>): NodeJS.ProcessEnv {
  return env;
}
