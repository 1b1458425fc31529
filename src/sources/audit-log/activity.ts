// What some users did, according to audit logs of any size, in one pass.
import { Cache } from "../../base/cache.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import type { Activity, LoggedActivity, LoggedReview } from "./activity-types.ts";
import { impersonationAttributes, parseEventAttributes, wasRefused, withoutObjectName } from "./attributes.ts";
import type { LogCoverage } from "./coverage.ts";
import type { AuditEvent, LoggedUser } from "./events.ts";
import { type LogOptions, type Mention, readAuditLogs } from "./read.ts";
import { parseReview, REVIEW_WORD } from "./reviews.ts";

export interface ActivityOptions extends Pick<LogOptions, "since" | "until"> {
  readonly includeRefused?: boolean;
  /** If given, the names of all other objects are dropped, which keeps the number of different requests small. */
  readonly keptNames?: ReadonlySet<string>;
}

export interface WantedUsers {
  /** Text that each of their names has. Events without it are not parsed. */
  readonly word: string;
  has(username: string): boolean;
}

const MAX_DISTINCT_REQUESTS = 200_000;
const MAX_NAMES = 10_000;
/** The stages of a request are matched up over this many of the wanted users' requests. */
const MAX_TRACKED_REQUESTS = 200_000;
/** Until a wanted user turns up, this many events are parsed for the names that a misspelt one may have meant. */
const MAX_SAMPLED_EVENTS = 5000;

export async function readActivity(
  paths: readonly string[],
  wanted: WantedUsers,
  options: ActivityOptions = {},
): Promise<LoggedActivity> {
  const tally = new Tally(wanted, options);
  const { since, until } = options;
  const mentioning = (): Mention[] | undefined => tally.wordsToParse();
  return tally.result(await readAuditLogs(paths, { since, until, mentioning }, (event) => tally.add(event)));
}

class UserTally {
  readonly actions = new Map<string, Attributes>();
  readonly reviews = new Map<string, LoggedReview>();
  readonly groups = new Set<string>();
  readonly requests = { allowed: 0, refused: 0, unknown: 0 };

  activity(): Activity {
    const { actions, reviews, groups, requests } = this;
    return { actions: [...actions.values()], reviews: [...reviews.values()], groups: [...groups].sort(), requests };
  }
}

class Tally {
  readonly #wanted: WantedUsers;
  readonly #options: ActivityOptions;
  readonly #users = new Map<string, UserTally>();
  readonly #otherUsers = new Set<string>();
  readonly #received = new Cache<true>(MAX_TRACKED_REQUESTS);
  readonly #counted = new Cache<true>(MAX_TRACKED_REQUESTS);
  #events = 0;
  #distinct = 0;
  #hidesReviews = false;

  constructor(wanted: WantedUsers, options: ActivityOptions) {
    this.#wanted = wanted;
    this.#options = options;
  }

  /** A review with a body names its user, so other reviews matter only until one is found without a body. */
  wordsToParse(): Mention[] | undefined {
    if (this.#users.size === 0 && this.#events < MAX_SAMPLED_EVENTS) return undefined;
    const user = { word: this.#wanted.word };
    return this.#hidesReviews ? [user] : [user, { word: REVIEW_WORD, unless: '"requestObject":{' }];
  }

  add(event: AuditEvent): void {
    this.#events++;
    this.#addReview(parseReview(event));
    const caller = this.#tallyOf(event.user);
    const impersonated = this.#tallyOf(event.impersonatedUser);
    if (!(caller || impersonated) || !this.#isFirstOutcome(event, caller)) return;
    const [actor, actingUser] = event.impersonatedUser?.username
      ? [impersonated, event.impersonatedUser]
      : [caller, event.user];
    if (caller) this.#keep(caller, impersonationAttributes(event));
    if (actor) this.#count(actor, actingUser, event);
    if (!caller || caller === actor) return;
    for (const group of event.user.groups ?? []) addBounded(caller.groups, group);
    caller.requests.allowed++;
  }

  result(coverage: LogCoverage): LoggedActivity {
    const users = new Map(Array.from(this.#users, ([username, tally]) => [username, tally.activity()]));
    return { users, coverage, hidesReviews: this.#hidesReviews, otherUsers: [...this.#otherUsers].sort() };
  }

  #tallyOf(user: Pick<LoggedUser, "username"> | null | undefined): UserTally | undefined {
    const username = user?.username;
    if (!username) return undefined;
    if (!this.#users.has(username)) {
      if (this.#wanted.has(username)) this.#users.set(username, new UserTally());
      else addBounded(this.#otherUsers, username);
    }
    return this.#users.get(username);
  }

  /** A request has up to three events, which may come in any order. Until one has an outcome, it counts as unknown. */
  #isFirstOutcome(event: AuditEvent, caller: UserTally | undefined): boolean {
    // A client can choose its audit ID, and so use one twice.
    const { auditID, requestReceivedTimestamp, verb, requestURI, user } = event;
    const key = JSON.stringify([auditID, requestReceivedTimestamp, verb, requestURI.slice(0, 300), user.username]);
    if (this.#counted.get(key)) return false;
    if (event.stage === "RequestReceived") {
      // This stage has neither the decision nor the impersonated user.
      if (caller && !this.#received.get(key)) caller.requests.unknown++;
      this.#received.set(key, true);
      return false;
    }
    if (this.#received.delete(key) && caller) caller.requests.unknown--;
    this.#counted.set(key, true);
    return true;
  }

  #count(tally: UserTally, { groups }: LoggedUser, event: AuditEvent): void {
    for (const group of groups ?? []) addBounded(tally.groups, group);
    const [actions, refused] = [parseEventAttributes(event), wasRefused(event)];
    tally.requests[refused ? "refused" : actions.length > 0 ? "allowed" : "unknown"]++;
    if (!refused || this.#options.includeRefused) this.#keep(tally, actions);
  }

  #addReview(review: ReturnType<typeof parseReview>): void {
    if (review === "hidden") this.#hidesReviews = true;
    if (typeof review !== "object") return;
    const tally = this.#tallyOf(review.user);
    if (tally) this.#addDistinct(tally.reviews, { ...review, action: this.#withKeptName(review.action) });
  }

  #keep(tally: UserTally, actions: readonly Attributes[]): void {
    for (const action of actions) this.#addDistinct(tally.actions, this.#withKeptName(action));
  }

  #withKeptName(action: Attributes): Attributes {
    const { keptNames } = this.#options;
    return !keptNames || action.path !== undefined || keptNames.has(action.name) ? action : withoutObjectName(action);
  }

  #addDistinct<T>(values: Map<string, T>, value: T): void {
    const key = JSON.stringify(value);
    if (values.has(key)) return;
    values.set(key, value);
    if (++this.#distinct <= MAX_DISTINCT_REQUESTS) return;
    const advice = this.#options.keptNames
      ? "take a part of the log with --since and --until"
      : "give --any-name to leave objects' names out";
    throw new UsageError(`there are more than ${MAX_DISTINCT_REQUESTS} different requests; ${advice}`);
  }
}

function addBounded(names: Set<string>, name: string): void {
  if (names.size < MAX_NAMES) names.add(name);
}
