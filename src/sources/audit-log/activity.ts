// What one user did, according to audit logs of any size.

import { Cache } from "../../base/cache.ts";
import { UsageError } from "../../base/usage-error.ts";
import type { Attributes } from "../../model/attributes.ts";
import { problemAt } from "../manifests/document.ts";
import { refuseSecondDash, STANDARD_INPUT } from "../manifests/files.ts";
import { type AuditEvent, actionsOf, eventsIn, impersonationActions, wasRefused } from "./events.ts";
import { visitRecords, WHAT_IS_READ } from "./records.ts";
import { textOf } from "./text.ts";

export interface ActivityOptions {
  readonly username: string;
  readonly includeRefused?: boolean;
  /** Drops objects' names, except those of whom the user impersonated. */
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

const MOST_ACTIONS = 200_000;
const MOST_NAMES = 10_000;
/** The stages of a request are matched up over this many of the user's requests. */
const MOST_REMEMBERED = 200_000;

export async function readActivity(paths: readonly string[], options: ActivityOptions): Promise<Activity> {
  refuseSecondDash(paths);
  const tally = new Tally(options);
  const mayMention = mentionTest(options.username);
  let records = 0;
  for (const path of paths) {
    const file = path === "-" ? STANDARD_INPUT : path;
    await visitRecords(textOf(path, file), file, (text, line) => {
      records++;
      if (looksLikeEvent(text) && !mayMention(text)) return tally.passOver(text);
      const refuse = (problem: string): never => {
        throw problemAt(file, line, problem);
      };
      for (const event of eventsIn(text, refuse)) tally.add(event);
    });
  }
  if (records === 0) throw new UsageError(`there is no event in ${paths.join(" or ")}; ${WHAT_IS_READ}`);
  return tally.activity();
}

function looksLikeEvent(text: string): boolean {
  return text.startsWith("{") && text.endsWith("}") && text.includes('"auditID"') && text.includes('"username"');
}

/** Never false for a record that has the name, however JSON spells it. */
function mentionTest(username: string): (text: string) => boolean {
  const plainPart = username.split(/[^\w:@.-]/).reduce((a, b) => (b.length > a.length ? b : a));
  return (text) => text.includes(plainPart) || /\\u00(?:2[de]|3[\da]|[4-7])/i.test(text);
}

class Tally {
  readonly #options: ActivityOptions;
  readonly #actions = new Map<string, Attributes>();
  readonly #groups = new Set<string>();
  readonly #otherUsers = new Set<string>();
  readonly #requests = { allowed: 0, refused: 0, unknown: 0 };
  readonly #begun = new Cache<true>(MOST_REMEMBERED);
  readonly #counted = new Cache<true>(MOST_REMEMBERED);

  constructor(options: ActivityOptions) {
    this.#options = options;
  }

  passOver(text: string): void {
    if (this.#requests.allowed > 0) return;
    for (const [, name = ""] of text.matchAll(/"username"\s*:\s*"([^"\\]{1,300})"/g)) this.#noteOther(name);
  }

  add(event: AuditEvent): void {
    const names = [event.user.username, event.impersonatedUser?.username];
    if (!names.includes(this.#options.username)) {
      for (const name of names) if (name) this.#noteOther(name);
      return;
    }
    // A client can choose its audit ID, and so use one twice.
    const key = JSON.stringify([
      event.auditID,
      event.requestReceivedTimestamp,
      event.verb,
      event.requestURI.slice(0, 300),
    ]);
    if (this.#counted.get(key) || (event.stage === "RequestReceived" && this.#begun.get(key))) return;
    if (event.stage === "RequestReceived") {
      // This stage has neither the decision nor the impersonated user.
      this.#begun.set(key, true);
      this.#requests.unknown++;
      return;
    }
    if (this.#begun.delete(key)) this.#requests.unknown--;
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
    if (impersonatedUser && user.username === username) this.#keep(impersonationActions(impersonatedUser));
    const actor = impersonatedUser?.username ? impersonatedUser : user;
    for (const group of (actor.username === username ? actor : user).groups ?? []) remember(this.#groups, group);
    if (actor.username !== username) return void this.#requests.allowed++;
    const [actions, refused] = [actionsOf(event), wasRefused(event)];
    this.#requests[refused ? "refused" : actions.length > 0 ? "allowed" : "unknown"]++;
    if (refused && !includeRefused) return;
    this.#keep(anyName ? actions.map((each) => (each.path === undefined ? { ...each, name: "" } : each)) : actions);
  }

  #keep(actions: readonly Attributes[]): void {
    for (const action of actions) this.#actions.set(JSON.stringify(action), action);
    if (this.#actions.size <= MOST_ACTIONS) return;
    const advice = this.#options.anyName ? "give a shorter log" : "give --any-name to leave objects' names out";
    throw new UsageError(`the user made more than ${MOST_ACTIONS} different requests; ${advice}`);
  }

  /** A name is copied, because a slice of a chunk would keep the whole chunk in memory. */
  #noteOther(name: string): void {
    if (!this.#otherUsers.has(name)) remember(this.#otherUsers, Buffer.from(name).toString());
  }
}

function remember(names: Set<string>, name: string): void {
  if (names.size < MOST_NAMES) names.add(name);
}
