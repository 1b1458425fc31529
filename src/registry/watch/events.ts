// The events that a watch sends.
import type { Awaitable } from "../../base/async.ts";
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import type { Step } from "../../store/history.ts";
import type { Store } from "../../store/store.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import type { ServedKind } from "../catalog.ts";
import type { Selection } from "../selection.ts";

/** A commit without its values, which stay in the store's history. */
export type WatchedChange = Pick<Step, "key" | "revision" | "previous" | "deleted">;

export interface ObjectEvent {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly value: StoredValue;
  /** The resource version to show. For DELETED it is that of the change, and not that of the value. */
  readonly revision: number;
  /** Whether other watchers are likely to send it at about the same time. */
  readonly isShared: boolean;
}

export type WatchEvent = ObjectEvent | { readonly type: "BOOKMARK"; readonly object: KubeObject };

/** The event for a watcher of the selection: an object that enters it is ADDED, and one that leaves it is DELETED. */
export function toWatchEvent(
  store: Store,
  { key, revision, previous, deleted }: WatchedChange,
  selection: Selection,
): Awaitable<ObjectEvent | undefined> {
  const before = previous ? store.valueAt(key, previous, revision - 1) : undefined;
  const after = deleted ? undefined : store.valueAt(key, revision, revision - 1);
  const toEvent = (was: boolean, is: boolean): ObjectEvent | undefined => {
    if (after && is) return { type: was ? "MODIFIED" : "ADDED", value: after, revision, isShared: true };
    // The old content, since the watcher may have no right to the new.
    return before && was ? { type: "DELETED", value: before, revision, isShared: true } : undefined;
  };
  if (selection.selectsAll) return toEvent(before !== undefined, true);
  return (async () => {
    const was = before !== undefined && (await selection.selects(before, true));
    return toEvent(was, after !== undefined && (await selection.selects(after, true)));
  })();
}

export function bookmark({ type }: ServedKind, revision: number, endsInitialEvents = false): WatchEvent {
  const annotations = endsInitialEvents ? { "k8s.io/initial-events-end": "true" } : undefined;
  const metadata = { resourceVersion: String(revision), annotations };
  return { type: "BOOKMARK", object: { kind: type.kind, apiVersion: apiVersionOf(type), metadata } };
}
