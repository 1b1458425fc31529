import type { VNode } from "preact";
import type { ObjectName } from "../../src/authz/evidence.ts";

/** Where a binding holds. */
export function Scope({ binding: { namespace } }: { binding: ObjectName }): VNode {
  return <span class="badge">{namespace === "" ? "cluster-wide" : `in ${namespace}`}</span>;
}
