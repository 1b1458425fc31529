// kubectl's move from client-side to server-side apply, and back. Both rest on the annotation that it keeps.
// Upstream: k8s.io/apimachinery/pkg/util/managedfields/internal/lastappliedmanager.go.

import { isJsonObject, own } from "../../base/json.ts";
import { unicodeEscape } from "../../base/text.ts";
import type { KubeObject } from "../../model/objects.ts";
import { StatusError } from "../../model/status.ts";
import { changedFields, namedFields } from "../../wire/fields/compare.ts";
import { difference, type FieldSet, sortedJson } from "../../wire/fields/field-set.ts";
import type { Layout } from "../../wire/fields/layout.ts";
import { parseJson } from "../../wire/json.ts";
import { MAX_ANNOTATION_BYTES } from "../metadata.ts";

export const KUBECTL = "kubectl";
export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The fields that still are as a client-side apply left them. kubectl may take these without a conflict. */
export function clientSideFields(live: KubeObject, layout: Layout): FieldSet | undefined {
  const last = lastApplied(live);
  if (!isJsonObject(last) || last.apiVersion !== live.apiVersion) return undefined;
  return difference(namedFields(last, layout), changedFields(live, last, layout));
}

function lastApplied({ metadata }: KubeObject): unknown {
  const text = own(metadata.annotations, LAST_APPLIED);
  try {
    return text && parseJson(text).value;
  } catch (thrown) {
    if (thrown instanceof StatusError) return undefined;
    throw thrown;
  }
}

/** Keeps the annotation true on an object that has one, or drops it if it no longer fits. */
export function refreshLastApplied({ metadata: { annotations } }: KubeObject, config: KubeObject): void {
  if (!annotations?.[LAST_APPLIED]) return;
  const given = config.metadata.annotations;
  const metadata = { ...config.metadata, annotations: given && { ...given, [LAST_APPLIED]: undefined } };
  annotations[LAST_APPLIED] = `${escapedAsInGo(sortedJson({ ...config, metadata }))}\n`;
  if (Buffer.byteLength(Object.entries(annotations).flat().join("")) > MAX_ANNOTATION_BYTES)
    delete annotations[LAST_APPLIED];
}

/** kubectl compares the text with its own. */
function escapedAsInGo(json: string): string {
  return json.replace(/[<>&\u2028\u2029]/g, unicodeEscape);
}
