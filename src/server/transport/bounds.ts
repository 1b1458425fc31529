// Limits on connections and requests: sizes, timeouts and per-user quotas.

const KIB = 1024;
const MIB = 1024 * KIB;

export const MAX_HEADER_BYTES = MIB + 4 * KIB;
/** An HTTP/2 header can be sent in one byte and takes 70 in memory, on each of thousands of connections. */
export const MAX_HEADERS = 2000;
export const MAX_OPEN_REQUESTS = 1000;
export const MAX_BODY_BYTES = 3 * MIB;
export const MAX_ANONYMOUS_BODY_BYTES = 256 * KIB;
/** Many clients read the response only after sending everything, so this much of a refused body is still read. */
export const MAX_DISCARDED_BYTES = 16 * MIB;

/** Counted in sweeps, one a second, so that a clock that jumps closes nothing. */
export const TIMEOUT_SECONDS = { handshake: 32, idle: 120, body: 60, unread: 60, unreadWatch: 300, closing: 2 };

/** Limits for the whole listener. A connection is unauthenticated until a user other than anonymous has used it. */
export interface Totals {
  readonly connections: number;
  readonly unauthenticatedConnections: number;
  readonly bodyBytes: number;
  readonly unreadBytes: number;
  readonly unauthenticatedBytes: number;
  /** Held by requests on unauthenticated connections while their tokens are checked. */
  readonly pendingAuthenticationBytes: number;
}

export const TOTALS: Omit<Totals, "connections"> = {
  unauthenticatedConnections: 5000,
  bodyBytes: 512 * MIB,
  unreadBytes: 512 * MIB,
  unauthenticatedBytes: 64 * MIB,
  pendingAuthenticationBytes: 128 * MIB,
};

/** Roughly what an open request or a handshake holds, whatever its size. */
export const OVERHEAD_BYTES = 16 * KIB;
/** What a client can send of a body before the server reads it. */
export const WINDOW_BYTES = 64 * KIB;
