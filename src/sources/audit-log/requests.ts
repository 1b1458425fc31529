// The different requests that were allowed, of all users, according to audit logs of any size.
import { UsageError } from "../../base/usage-error.ts";
import type { AccessRequest, Attributes } from "../../model/attributes.ts";
import { impersonationAttributes, parseEventAttributes, wasRefused } from "./attributes.ts";
import { describeCoverage, type LogCoverage } from "./coverage.ts";
import type { LoggedUser } from "./events.ts";
import { readAuditLogs } from "./read.ts";
import { describeGaps, parseReview } from "./reviews.ts";

export interface AllowedRequests {
  /** With those that another server asked about in a review, unless the log shows that the answer was no. */
  readonly requests: AccessRequest[];
  readonly coverage: LogCoverage;
  /** Sentences on what may be missing. */
  readonly gaps: string[];
}

const MAX_DISTINCT_REQUESTS = 500_000;

/** Of the requests that differ only in an object's name, one is kept, unless the name is among `distinctNames`. */
export async function readAllowedRequests(
  paths: readonly string[],
  distinctNames: ReadonlySet<string>,
): Promise<AllowedRequests> {
  const requests = new Map<string, AccessRequest>();
  let hidesReviews = false;
  const keep = (
    { username = "", groups }: Pick<LoggedUser, "username" | "groups">,
    actions: readonly Attributes[],
  ): void => {
    const user = { username, groups: groups ?? [] };
    for (const action of actions) {
      const isAnyName = action.path === undefined && !distinctNames.has(action.name);
      const key = JSON.stringify([user, isAnyName ? { ...action, name: action.name !== "" } : action]);
      if (!requests.has(key)) requests.set(key, { user, action });
    }
    if (requests.size > MAX_DISTINCT_REQUESTS)
      throw new UsageError(`the log has more than ${MAX_DISTINCT_REQUESTS} different requests; give a shorter one`);
  };
  const coverage = await readAuditLogs(paths, {}, (event) => {
    // This stage has neither the decision nor the impersonated user.
    if (event.stage === "RequestReceived") return;
    const { user, impersonatedUser } = event;
    if (impersonatedUser) keep(user, impersonationAttributes(event));
    if (!wasRefused(event)) keep(impersonatedUser?.username ? impersonatedUser : user, parseEventAttributes(event));
    const review = parseReview(event);
    if (review === "hidden") hidesReviews = true;
    else if (review && review.allowed !== false) keep(review.user, [review.action]);
  });
  if (requests.size > 0)
    return { requests: [...requests.values()], coverage, gaps: describeGaps(coverage, hidesReviews) };
  throw new UsageError(
    `there is no allowed request with an outcome in ${paths.join(" or ")} (${describeCoverage(coverage)})`,
  );
}
