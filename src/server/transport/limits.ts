// Limits on connections and requests: sizes, timeouts and per-user quotas.
import { StatusError } from "../../model/status.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

export const MAX_HEADER_BYTES = MIB + 4 * KIB;
/** An HTTP/2 header can be sent in one byte and takes 70 in memory, on each of thousands of connections. */
export const MAX_HEADERS = 2000;
export const MAX_QUERY_PARAMETERS = 10_000;
export const MAX_OPEN_REQUESTS = 1000;
export const MAX_BODY_BYTES = 3 * MIB;
export const MAX_ANONYMOUS_BODY_BYTES = 256 * KIB;
/** Many clients read the response only after sending everything, so this much of a refused body is still read. */
export const MAX_DISCARDED_BYTES = 16 * MIB;

/** Counted in sweeps, one a second, so that a clock that jumps closes nothing. */
export const TIMEOUT_SECONDS = { handshake: 32, idle: 120, body: 60, unread: 60, unreadWatch: 300, closing: 2 };

/** Limits for the whole listener. A connection is unauthenticated until a user other than anonymous has used it. */
export interface ListenerLimits {
  readonly connections: number;
  readonly unauthenticatedConnections: number;
  readonly bodyBytes: number;
  readonly unreadBytes: number;
  readonly unauthenticatedBytes: number;
  /** Held by requests on unauthenticated connections while their tokens are checked. */
  readonly pendingAuthenticationBytes: number;
}

export const DEFAULT_LISTENER_LIMITS: Omit<ListenerLimits, "connections"> = {
  unauthenticatedConnections: 5000,
  bodyBytes: 256 * MIB,
  unreadBytes: 256 * MIB,
  unauthenticatedBytes: 64 * MIB,
  pendingAuthenticationBytes: 128 * MIB,
};

/** Roughly what an open request or a handshake holds, whatever its size. */
export const OVERHEAD_BYTES = 16 * KIB;
/** What a client can send of a body before the server reads it. */
export const WINDOW_BYTES = 64 * KIB;

/** Kubernetes' clients wait for as long as `Retry-After` says, and send the request again. */
export function tooManyRequests(cause: string): StatusError {
  return new StatusError(429, "TooManyRequests", `${cause}: try again later`, { retryAfterSeconds: 1 });
}

/** A total that users share. A user gets more only while it holds less than is left, so none gets over half. */
export class UserQuota {
  readonly #held = new Map<string, number>();
  #left: number;

  constructor(total: number) {
    this.#left = total;
  }

  take(user: string, amount: number): boolean {
    const held = this.#held.get(user) ?? 0;
    if (held + amount > this.#left) return false;
    this.#held.set(user, held + amount);
    this.#left -= amount;
    return true;
  }

  release(user: string, amount: number): void {
    const held = (this.#held.get(user) ?? 0) - amount;
    if (held > 0) this.#held.set(user, held);
    else this.#held.delete(user);
    this.#left += amount;
  }
}
