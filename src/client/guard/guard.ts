// The guard, which delegates a service's authentication and authorization to the cluster.
import { type Clock, systemClock } from "../../base/clock.ts";
import type { UserInfo } from "../../model/users.ts";
import { openConnection } from "../connection.ts";
import type { Access } from "./access.ts";
import { type Adapters, createAdapters } from "./adapters.ts";
import { type GuardOptions, parseGuardOptions } from "./options.ts";
import { accessReviews, tokenReviews } from "./reviews.ts";

/** Lets a cluster say who a service's callers are and what they may do. There is nothing to close. */
export interface Guard extends Adapters {
  /** For any other protocol. Takes an `Authorization` header's value, and gives the user or rejects with a `Refusal`. */
  check(authorization: string | null | undefined, access: Access): Promise<UserInfo>;
}

/** Sends nothing, so a service can start during an outage. Bad options reject with a `KubevouchError`. */
export function createGuard(options: GuardOptions): Promise<Guard> {
  return buildGuard(options, systemClock);
}

export async function buildGuard(options: GuardOptions, clock: Clock): Promise<Guard> {
  const settings = parseGuardOptions(options);
  const context = { ...settings, clock, endpoint: (await openConnection(options)).endpoint };
  const authenticate = settings.local
    ? (await import("./local-tokens.ts")).localTokens(context, settings.local)
    : tokenReviews(context);
  // It brings in lru-cache, and importing the library must load no dependency.
  const { Checker } = await import("./checker.ts");
  const checker = new Checker(context, authenticate, accessReviews(context));
  return {
    ...createAdapters(checker),
    check: (authorization, access) => checker.check(authorization, access, undefined),
  };
}
