// What connections may hold, and for how long.

const KIB = 1024;
const MIB = 1024 * KIB;

export const MOST_HEADER_BYTES = MIB + 4 * KIB;
/** On HTTP/2 a header can be sent in one byte and takes 70 to hold, on each of thousands of strangers' connections. */
export const MOST_HEADERS = 2000;
export const MOST_OPEN_REQUESTS = 1000;
export const MOST_BODY_BYTES = 3 * MIB;
export const MOST_ANONYMOUS_BODY_BYTES = 256 * KIB;
/** Many clients read the answer only once they have sent everything, so a refused body is read on for a while. */
export const MOST_DISCARDED_BYTES = 16 * MIB;

/** Counted in sweeps, one a second, so that a clock that jumps closes nothing. */
export const SECONDS = { handshake: 32, idle: 120, body: 60, unread: 60, unreadWatch: 300, closing: 2 };

/** A stranger is a connection on which nobody has authenticated yet, other than as the anonymous user. */
export interface Totals {
  readonly connections: number;
  readonly strangers: number;
  readonly bodyBytes: number;
  readonly unreadBytes: number;
  readonly strangerBytes: number;
  /** Of the requests of strangers that wait to be authenticated. */
  readonly unidentifiedBytes: number;
}

export const TOTALS: Omit<Totals, "connections"> = {
  strangers: 5000,
  bodyBytes: 512 * MIB,
  unreadBytes: 512 * MIB,
  strangerBytes: 64 * MIB,
  unidentifiedBytes: 128 * MIB,
};

/** Roughly what an open request or a handshake holds, whatever its size. */
export const OVERHEAD_BYTES = 16 * KIB;
/** What a client can send of a body before the server reads it. */
export const WINDOW_BYTES = 64 * KIB;
