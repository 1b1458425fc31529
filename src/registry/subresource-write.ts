import { cloneJson, own } from "../base/json.ts";
import type { KubeObject } from "../model/objects.ts";
import type { RequestContext } from "./request-context.ts";

/** The stored object with those parts of `sent` that a write to the subresource takes. It may change `sent`. */
export function takenBySubresource(
  { kind, subresource }: RequestContext,
  sent: KubeObject,
  old: KubeObject,
): KubeObject {
  const { managedFields } = sent.metadata;
  const { metadata, ...content } = old;
  const result: KubeObject = { ...old, ...cloneJson(content), metadata: sent.metadata };
  if (subresource === "status") result.status = sent.status;
  own(kind.strategy.subresources, subresource)?.take(result, sent, old);
  result.metadata = { ...result.metadata, managedFields };
  return result;
}
