import { hasReason } from "../../model/status.ts";

const MOST_TRIES = 5;

export function lostARace(thrown: unknown): boolean {
  return ["Conflict", "AlreadyExists", "NotFound"].some((reason) => hasReason(thrown, reason));
}

/** For what every replica writes at its start. `ensure` reads anew each time, and so finds what the winner wrote. */
export async function despiteRaces(ensure: () => Promise<void>): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await ensure();
    } catch (thrown) {
      if (!lostARace(thrown) || tries === MOST_TRIES) throw thrown;
    }
  }
}
