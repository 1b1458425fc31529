// The events that a watch sends.
import { apiVersionOf, type KubeObject } from "../../model/objects.ts";
import type { Status } from "../../model/status.ts";
import type { StoredChange } from "../../store/stored-change.ts";
import type { ServedKind } from "../catalog.ts";
import type { Selection } from "../selection.ts";

export type WatchEvent =
  | { readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK"; readonly object: KubeObject }
  | { readonly type: "ERROR"; readonly object: Status };

/** The event for a watcher of the selection: an object that enters it is ADDED, and one that leaves it is DELETED. */
export function toWatchEvent(
  change: StoredChange,
  { storage }: ServedKind,
  selection: Selection,
): WatchEvent | undefined {
  if (change.resource !== storage.resource) return undefined;
  if ((selection.namespace ?? change.namespace) !== change.namespace || (selection.name ?? change.name) !== change.name)
    return undefined;
  const selected = (stored: KubeObject | undefined): KubeObject | undefined => {
    const object = stored && storage.read(stored);
    return object && selection.matches(object) ? object : undefined;
  };
  const [before, after] = [selected(change.before), selected(change.after)];
  if (after) return { type: before ? "MODIFIED" : "ADDED", object: after };
  // The old content, since the watcher may have no right to the new.
  return (
    before && {
      type: "DELETED",
      object: { ...before, metadata: { ...before.metadata, resourceVersion: String(change.revision) } },
    }
  );
}

export function bookmark({ type }: ServedKind, revision: number, endsInitialEvents = false): WatchEvent {
  const annotations = endsInitialEvents ? { "k8s.io/initial-events-end": "true" } : undefined;
  const metadata = { resourceVersion: String(revision), annotations };
  return { type: "BOOKMARK", object: { kind: type.kind, apiVersion: apiVersionOf(type), metadata } };
}
