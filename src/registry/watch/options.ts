// Parses the query of a watch.
// Upstream: k8s.io/apimachinery/pkg/apis/meta/internalversion/validation/validation.go.
import { MINUTE, SECOND } from "../../base/clock.ts";
import { forbiddenField, notSupported } from "../../model/causes.ts";
import { booleanParameter } from "../../model/request-info.ts";
import { integerParameter, invalidOptions } from "../options.ts";
import type { Registry } from "../request-context.ts";
import { parseResourceVersion } from "../verbs/list.ts";

export interface WatchOptions {
  /** The watch has every change after this revision. */
  readonly revision: number;
  /** Before those, an ADDED for each object as it is at that revision. */
  readonly initialEvents: boolean;
  readonly marksEndOfInitialEvents: boolean;
  readonly bookmarks: boolean;
  readonly milliseconds: number;
}

export function parseWatchOptions(registry: Registry, query: URLSearchParams): WatchOptions {
  const sendInitialEvents = booleanParameter(query, "sendInitialEvents");
  checkMatch(query, sendInitialEvents !== undefined);
  const version = parseResourceVersion(registry, query);
  const initialEvents = sendInitialEvents ?? version === 0;
  const bookmarks = booleanParameter(query, "allowWatchBookmarks") ?? false;
  const seconds = integerParameter(query, "timeoutSeconds") ?? 0;
  return {
    revision: initialEvents || version === 0 ? registry.store.revision : version,
    initialEvents,
    marksEndOfInitialEvents: sendInitialEvents === true && bookmarks,
    bookmarks,
    // The spread keeps watches that began together from coming back together.
    milliseconds: seconds > 0 ? seconds * SECOND : (1 + Math.random()) * 30 * MINUTE,
  };
}

function checkMatch(query: URLSearchParams, choosesInitialEvents: boolean): void {
  const field = "resourceVersionMatch";
  const match = query.get(field);
  if (choosesInitialEvents !== Boolean(match)) {
    throw invalidOptions(
      "ListOptions",
      forbiddenField(field, `on a watch, ${field}=NotOlderThan and sendInitialEvents go together`),
    );
  }
  if (match && match !== "NotOlderThan")
    throw invalidOptions("ListOptions", notSupported(field, match, ["NotOlderThan"]));
}
