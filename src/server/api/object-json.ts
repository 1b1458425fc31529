// The JSON of a stored object in the form that a client asked for, with no more parsing than that form needs.

import { isBuiltIn } from "../../model/kinds.ts";
import type { KubeObject } from "../../model/objects.ts";
import { isShownAsStored, type ServedKind } from "../../registry/catalog.ts";
import { readObject, type Steps } from "../../registry/shared-reads.ts";
import { toListItemJson, toMetadataJson, toObjectJson } from "../../store/stored-json.ts";
import type { StoredValue } from "../../store/stored-value.ts";
import type { View } from "./printers/view.ts";

export interface Form {
  readonly kind: ServedKind;
  readonly view: View | undefined;
}

/** The object, or with a view its item. `revision` is the resource version to show. */
export function* objectJson({ kind, view }: Form, value: StoredValue, revision: number): Steps<string> {
  if (!view && isShownAsStored(kind)) return toObjectJson(value.json(), revision);
  if (view && !view.readsContent && keepsMetadata(kind)) {
    const included = view.includes === "None" ? "null" : toMetadataJson(value.json(), revision);
    return view.item(() => ({ metadata: value.metadata() }), included);
  }
  const object = yield* readObject(kind, value);
  object.metadata = { ...object.metadata, resourceVersion: String(revision) };
  return view ? itemOf(view, object) : JSON.stringify(object);
}

/** The items of a built-in list lack their kind and apiVersion. */
export function* listItemJson(form: Form, value: StoredValue): Steps<string> {
  const { kind, view } = form;
  if (view || !isBuiltIn(kind.type.id)) return yield* objectJson(form, value, value.revision);
  if (isShownAsStored(kind)) return toListItemJson(value.json(), value.revision);
  return JSON.stringify({ ...(yield* readObject(kind, value)), kind: undefined, apiVersion: undefined });
}

/** The view's item for an object that is already parsed. */
export function itemOf(view: View, object: KubeObject): string {
  const included = { Object: object, Metadata: object.metadata, None: null }[view.includes];
  return view.item(() => object, JSON.stringify(included));
}

/** Some built-in versions keep fields in annotations, and so may a conversion webhook. */
function keepsMetadata({ strategy, storage, parent }: ServedKind): boolean {
  return !strategy.storage && !storage.converter && !parent;
}
