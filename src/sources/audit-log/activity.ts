// What one user did, according to audit logs of any size.

import { Cache } from "../../base/cache.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import { problemAt } from "../manifests/document.ts";
import { refuseRepeatedStdin, STANDARD_INPUT } from "../manifests/files.ts";
import { type AuditEvent, extractEvents, impersonationAttributes, parseEventAttributes, wasRefused } from "./events.ts";
import { FORMAT_ADVICE, visitRecords } from "./records.ts";
import { streamLogText } from "./text.ts";

export interface ActivityOptions {
  readonly username: string;
  readonly includeRefused?: boolean;
  /** Drops objects' names, except those of the users and groups that were impersonated. */
  readonly anyName?: boolean;
}

export interface Activity {
  /** No two are the same. */
  readonly actions: Attributes[];
  readonly groups: string[];
  /** `unknown`: the log has no outcome, or does not say what was asked. */
  readonly requests: { allowed: number; refused: number; unknown: number };
  /** Some of the log's other users. Complete only while the user has no request. */
  readonly otherUsers: string[];
}

const MAX_DISTINCT_REQUESTS = 200_000;
const MAX_NAMES = 10_000;
/** The stages of a request are matched up over this many of the user's requests. */
const MAX_TRACKED_REQUESTS = 200_000;

export async function readActivity(paths: readonly string[], options: ActivityOptions): Promise<Activity> {
  refuseRepeatedStdin(paths);
  const tally = new Tally(options);
  const mayMention = buildMentionFilter(options.username);
  let records = 0;
  for (const path of paths) {
    const file = path === "-" ? STANDARD_INPUT : path;
    await visitRecords(streamLogText(path, file), file, (text, line) => {
      records++;
      if (looksLikeEvent(text) && !mayMention(text)) return tally.skip(text);
      const refuse = (problem: string): never => {
        throw problemAt(file, line, problem);
      };
      for (const event of extractEvents(text, refuse)) tally.add(event);
    });
  }
  if (records === 0) throw new UsageError(`there is no event in ${paths.join(" or ")}; ${FORMAT_ADVICE}`);
  return tally.activity();
}

function looksLikeEvent(text: string): boolean {
  return text.startsWith("{") && text.endsWith("}") && text.includes('"auditID"') && text.includes('"username"');
}

/** A cheap filter that spares parsing. It is never false for a record that has the name, however JSON escapes it. */
function buildMentionFilter(username: string): (text: string) => boolean {
  const plainPart = username.split(/[^\w:@.-]/).reduce((a, b) => (b.length > a.length ? b : a));
  return (text) => text.includes(plainPart) || /\\u00(?:2[de]|3[\da]|[4-7])/i.test(text);
}

class Tally {
  readonly #options: ActivityOptions;
  readonly #actions = new Map<string, Attributes>();
  readonly #groups = new Set<string>();
  readonly #otherUsers = new Set<string>();
  readonly #requests = { allowed: 0, refused: 0, unknown: 0 };
  readonly #received = new Cache<true>(MAX_TRACKED_REQUESTS);
  readonly #counted = new Cache<true>(MAX_TRACKED_REQUESTS);

  constructor(options: ActivityOptions) {
    this.#options = options;
  }

  skip(text: string): void {
    if (this.#requests.allowed > 0) return;
    for (const [, name = ""] of text.matchAll(/"username"\s*:\s*"([^"\\]{1,300})"/g)) this.#addOtherUser(name);
  }

  add(event: AuditEvent): void {
    const names = [event.user.username, event.impersonatedUser?.username];
    if (!names.includes(this.#options.username)) {
      for (const name of names) if (name) this.#addOtherUser(name);
      return;
    }
    // A client can choose its audit ID, and so use one twice.
    const key = JSON.stringify([
      event.auditID,
      event.requestReceivedTimestamp,
      event.verb,
      event.requestURI.slice(0, 300),
    ]);
    if (this.#counted.get(key) || (event.stage === "RequestReceived" && this.#received.get(key))) return;
    if (event.stage === "RequestReceived") {
      // This stage has neither the decision nor the impersonated user.
      this.#received.set(key, true);
      this.#requests.unknown++;
      return;
    }
    if (this.#received.delete(key)) this.#requests.unknown--;
    this.#counted.set(key, true);
    this.#count(event);
  }

  activity(): Activity {
    const [groups, otherUsers] = [[...this.#groups].sort(), [...this.#otherUsers].sort()];
    return { actions: [...this.#actions.values()], groups, requests: this.#requests, otherUsers };
  }

  #count(event: AuditEvent): void {
    const { username, includeRefused, anyName } = this.#options;
    const { user, impersonatedUser } = event;
    if (impersonatedUser && user.username === username) this.#keep(impersonationAttributes(impersonatedUser));
    const actor = impersonatedUser?.username ? impersonatedUser : user;
    for (const group of (actor.username === username ? actor : user).groups ?? []) addBounded(this.#groups, group);
    if (actor.username !== username) return void this.#requests.allowed++;
    const [actions, refused] = [parseEventAttributes(event), wasRefused(event)];
    this.#requests[refused ? "refused" : actions.length > 0 ? "allowed" : "unknown"]++;
    if (refused && !includeRefused) return;
    this.#keep(anyName ? actions.map((each) => (each.path === undefined ? { ...each, name: "" } : each)) : actions);
  }

  #keep(actions: readonly Attributes[]): void {
    for (const attributes of actions) this.#actions.set(JSON.stringify(attributes), attributes);
    if (this.#actions.size <= MAX_DISTINCT_REQUESTS) return;
    const advice = this.#options.anyName ? "give a shorter log" : "give --any-name to leave objects' names out";
    throw new UsageError(`the user made more than ${MAX_DISTINCT_REQUESTS} different requests; ${advice}`);
  }

  /** A name is copied, because a slice of a chunk would keep the whole chunk in memory. */
  #addOtherUser(name: string): void {
    if (!this.#otherUsers.has(name)) addBounded(this.#otherUsers, Buffer.from(name).toString());
  }
}

function addBounded(names: Set<string>, name: string): void {
  if (names.size < MAX_NAMES) names.add(name);
}
