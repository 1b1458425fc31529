// What audit logs show of users. It is apart from the reading, because the analysis also runs in a browser.
import type { Attributes } from "../../model/attributes.ts";
import type { UserInfo } from "../../model/users.ts";
import type { LogCoverage } from "./coverage.ts";

export interface LoggedReview {
  /** As the asker gave it, who is free to name any groups. */
  readonly user: UserInfo;
  readonly action: Attributes;
  /** Undefined at the level Request, which logs no answer. */
  readonly allowed?: boolean;
}

export interface Activity {
  /** No two are the same. */
  readonly actions: Attributes[];
  /** What other servers asked about the user. No two are the same. */
  readonly reviews: LoggedReview[];
  /** From the user's own requests, never from a review. */
  readonly groups: string[];
  /** `unknown`: the log has no outcome, or does not say what was asked. */
  readonly requests: { allowed: number; refused: number; unknown: number };
}

export interface LoggedActivity {
  /** The wanted users of whom the log has anything, by name. */
  readonly users: ReadonlyMap<string, Activity>;
  readonly coverage: LogCoverage;
  /** Whether some review was logged without its body, and so could be about any user. */
  readonly hidesReviews: boolean;
  /** Some of the log's other users. */
  readonly otherUsers: string[];
}
