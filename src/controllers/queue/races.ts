import { hasReason } from "../../model/status.ts";

const MAX_ATTEMPTS = 5;

export function isWriteRace(thrown: unknown): boolean {
  return ["Conflict", "AlreadyExists", "NotFound"].some((reason) => hasReason(thrown, reason));
}

/** For objects that every replica writes at its start. `ensure` must read afresh, to find what the winner wrote. */
export async function despiteRaces(ensure: () => Promise<void>): Promise<void> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await ensure();
    } catch (thrown) {
      if (!isWriteRace(thrown) || attempts === MAX_ATTEMPTS) throw thrown;
    }
  }
}
